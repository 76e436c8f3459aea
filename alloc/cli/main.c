/* The clpool command: finds the subcommand and runs it. */
#include "base/arith.h"
#include "cli/cli.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static const struct {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *summary;
} commands[] = {
    {"devices", cli_devices, "List OpenCL devices, with their alignment and SVM"},
#ifdef CLI_HAVE_LAYOUT
    {"layout", cli_layout, "Compare structs as the device and the host lay them out"},
    {"generate", cli_generate, "Print a header with a struct's accessors"},
#endif
#ifdef CLI_HAVE_OVERHEAD
    {"overhead", cli_overhead, "Show the memory a workload needs at each alignment"},
#endif
#ifdef CLI_HAVE_RUN
    {"run", cli_run, "Run an unmodified OpenCL program on a pool"},
#endif
};

static void print_usage(FILE *stream)
{
    fputs("Usage: clpool COMMAND [OPTION]...\n\n", stream);
    for (size_t i = 0; i < CLP_COUNT(commands); i++)
        fprintf(stream, "  %-10s%s\n", commands[i].name, commands[i].summary);
    fputs("\n'clpool COMMAND --help' describes one; 'clpool --version' prints the version.\n"
          "Exit status: 0 success, 1 a finding, 2 an error.\n",
          stream);
}

static int dispatch(int argc, char **argv)
{
    if (argc < 2) {
        print_usage(stderr);
        return CLI_ERROR;
    }
    const char *const word = argv[1];
    if (!strcmp(word, "--help") || !strcmp(word, "-h") || !strcmp(word, "help")) {
        print_usage(stdout);
        return CLI_OK;
    }
    if (!strcmp(word, "--version")) {
        printf("clpool %d.%d.%d\n", CLP_VERSION_MAJOR, CLP_VERSION_MINOR, CLP_VERSION_PATCH);
        return CLI_OK;
    }
    for (size_t i = 0; i < CLP_COUNT(commands); i++)
        if (!strcmp(word, commands[i].name))
            return commands[i].run(argc - 1, argv + 1);
    return cli_error("unknown command '%s'; see 'clpool --help'", word);
}

int main(int argc, char **argv)
{
    const int status = dispatch(argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout))
        return cli_error("cannot write the output: %s", strerror(errno));
    return status;
}
