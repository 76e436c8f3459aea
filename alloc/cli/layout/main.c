/* clpool-layout, which `clpool layout`, `generate` and `check` run. It is a program of its own
 * because loading libclang takes longer than some other commands take in all. */
#include "cli/cli.h"
#include "source/options.h"

#include <stdio.h>
#include <string.h>

int main(int argc, char **argv)
{
    cli_start();
    setvbuf(stdout, NULL, _IOLBF, 0); /* or a log of both streams has notes in the midst of lines */
    if (argc >= 2 && strcmp(argv[1], "layout") == 0)
        return cli_finish(cli_layout(argc - 1, argv + 1));
    if (argc >= 2 && strcmp(argv[1], "generate") == 0)
        return cli_finish(cli_generate(argc - 1, argv + 1));
    if (argc >= 2 && strcmp(argv[1], "check") == 0)
        return cli_finish(cli_check(argc - 1, argv + 1));
    return cli_error("this program is part of 'clpool layout', 'generate' and 'check'; run those");
}
