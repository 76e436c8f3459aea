/* The clpool command: finds the subcommand and runs it. */
#include "base/arith.h"
#include "cli/cli.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Runs clpool-layout, which lies beside this program, or in layout/ in a build folder. */
__attribute__((unused)) static int run_layout_program(int argc, char **argv)
{
    (void)argc;
    static const char *const places[] = {"clpool-layout", "layout/clpool-layout"};
    char home[PATH_MAX], path[PATH_MAX + 32];
    if (!realpath("/proc/self/exe", home))
        return cli_error("cannot find where this program lies: %s", strerror(errno));
    *strrchr(home, '/') = '\0';
    for (size_t i = 0; i < CLP_COUNT(places); i++) {
        snprintf(path, sizeof path, "%s/%s", home, places[i]);
        if (access(path, F_OK) == 0 && execv(path, argv - 1) != 0)
            return cli_error("cannot run %s: %s", path, strerror(errno));
    }
    return cli_error("cannot find clpool-layout in %s, beside clpool", home);
}

/* The build defines each of these as its command's function, if it has what that needs. */
#ifndef CLI_LAYOUT
#define CLI_LAYOUT NULL
#endif
#ifndef CLI_OVERHEAD
#define CLI_OVERHEAD NULL
#endif
#ifndef CLI_PLAN
#define CLI_PLAN NULL
#endif
#ifndef CLI_RUN
#define CLI_RUN NULL
#endif

typedef struct command {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *needs;
    const char *summary;
} command;

static const command commands[] = {
    {"devices", cli_devices, "", "List OpenCL devices, with their alignment and SVM"},
    {"layout", CLI_LAYOUT, "libclang-dev",
     "Compare structs as the device and the host lay them out"},
    {"generate", CLI_LAYOUT, "libclang-dev", "Print a header with a struct's accessors"},
    {"check", CLI_LAYOUT, "libclang-dev", "List a kernel's accesses that may be misaligned"},
    {"overhead", CLI_OVERHEAD, "libcsv-dev", "Show the memory a workload needs at each alignment"},
    {"plan", CLI_PLAN, "libcsv-dev", "Give each object of a trace an offset in one block"},
    {"run", CLI_RUN, "opencl-c-headers", "Run an unmodified OpenCL program on a pool"},
};

static int run_command(const command *chosen, int argc, char **argv)
{
    if (chosen->run)
        return chosen->run(argc, argv);
    return cli_error("this clpool was built without '%s': install %s, and build it again",
                     chosen->name, chosen->needs);
}

static void print_usage(FILE *stream)
{
    fputs("Usage: clpool COMMAND [OPTION]...\n\n", stream);
    for (size_t i = 0; i < CLP_COUNT(commands); i++)
        fprintf(stream, "  %-10s%s\n", commands[i].name, commands[i].summary);
    fputs(
        "\n'clpool COMMAND --help' describes one; 'clpool --version' prints the version.\n"
        "Only 'devices' uses a device; --device or CLPOOL_DEVICE picks it, by index or by part of\n"
        "its name. The program under 'run' chooses its own.\n"
        "Exit status: 0 success, 1 a finding, 2 an error.\n",
        stream);
}

/* Turns `clpool --device DEVICE COMMAND` into `clpool COMMAND --device DEVICE`. Returns false if
 * there is no command. */
static bool put_command_first(int argc, char **argv)
{
    int at = 1;
    while (at < argc && cli_is_device_option(argv[at]))
        at += strchr(argv[at], '=') ? 1 : 2;
    if (at >= argc)
        return false;
    char *const word = argv[at];
    memmove(argv + 2, argv + 1, (size_t)(at - 1) * sizeof *argv);
    argv[1] = word;
    return true;
}

static int dispatch(int argc, char **argv)
{
    if (!put_command_first(argc, argv)) {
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
            return run_command(&commands[i], argc - 1, argv + 1);
    return cli_error("unknown command '%s'; see 'clpool --help'", word);
}

int main(int argc, char **argv)
{
    cli_start();
    return cli_finish(dispatch(argc, argv));
}
