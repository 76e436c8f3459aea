/* How each side is built: from the command line, from a compile_commands.json, and from the last
 * lines of a kernel that `clpool run --save-kernels` wrote. */
#ifndef CLP_CLI_LAYOUT_OPTIONS_H
#define CLP_CLI_LAYOUT_OPTIONS_H

#include <getopt.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct word_list {
    const char **words;
    size_t count;
} word_list;

void word_list_add(word_list *list, const char *word);

/* The options that can change what a file declares, as clang spells them. */
typedef struct build_flags {
    word_list flags;
    const char *standard; /* "c++14" or "CL3.0"; NULL if none was given */
    const char *language; /* of -x, likewise */
} build_flags;

typedef struct source_options {
    build_flags kernel, host;
    bool for_kernel, for_host; /* that side was given options of its own */
    const char *database;      /* a compile_commands.json, or its folder */
    const char *host_target;   /* a triple, or NULL for this machine */
    bool one_file;             /* the same file serves both sides */
} source_options;

int cli_check(int argc, char **argv);

/* What all three commands take. */
#define SHORT_OPTIONS ":hI:D:"
#define SHARED_OPTIONS                                      \
    {"kernel-options", required_argument, NULL, 'K'},       \
        {"host-options", required_argument, NULL, 'H'},     \
        {"compile-commands", required_argument, NULL, 'C'}, \
        {"device", required_argument, NULL, 'd'},           \
    {                                                       \
        "help", no_argument, NULL, 'h'                      \
    }
#define SHARED_USAGE                                                                            \
    "  -I FOLDER                 look there for headers, on both sides\n"                       \
    "  -D NAME[=VALUE]           define a macro, on both sides\n"                               \
    "  --kernel-options OPTIONS  the kernel's build options, such as \"-DN=4 -cl-std=CL3.0\"\n" \
    "  --host-options OPTIONS    the host compiler's, such as \"-Iinclude -std=c++14\"\n"       \
    "  --compile-commands PATH   take the host's from this compile_commands.json\n"

/* Takes one of those from getopt_long. It ends the command after --help, and after a mistake. */
void options_take(source_options *options, int option, char **argv, const char *usage);

/* All the flags for a file on one side. Ends the command if they cannot be read. */
build_flags options_for_kernel(const source_options *options, const char *path,
                               const char *contents);
build_flags options_for_host(const source_options *options, const char *path);

#endif
