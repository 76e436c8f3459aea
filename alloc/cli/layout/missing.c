/* clpool layout and clpool generate, in a build without libclang. */
#include "cli/cli.h"

int cli_layout(int argc, char **argv)
{
    (void)argc;
    return cli_error("'clpool %s' needs libclang, and this clpool was built without it: install "
                     "libclang-dev, and build again with -Dlibclang=enabled",
                     argv[0]);
}

int cli_generate(int argc, char **argv)
{
    return cli_layout(argc, argv);
}
