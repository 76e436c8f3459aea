/* A build's options were written for another compiler, and some of them write files. So only those
 * that can change a declaration are passed on. */
#include "options.h"

#include "base/arith.h"
#include "cli/cli.h"
#include "cli/layout/memory.h"
#include "source.h"

#include <clang-c/CXCompilationDatabase.h>
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void word_list_add(word_list *list, const char *word)
{
    list->words = with_room(list->words, list->count, sizeof word);
    list->words[list->count++] = word;
}

/* Splits at spaces, with a shell's quotes and backslashes, and expands nothing. */
static word_list split(const char *line)
{
    word_list list = {0};
    char *out = lasting(strlen(line) + 1, 1);
    for (const char *in = line; *(in += strspn(in, " \t\r\n")); out++) {
        word_list_add(&list, out);
        char quote = '\0';
        for (; *in && (quote || !isspace((unsigned char)*in)); in++) {
            if (*in == '\\' && quote != '\'' && in[1] && strchr("\\\"' ", in[1]))
                *out++ = *++in;
            else if (quote ? *in == quote : *in == '"' || *in == '\'')
                quote = (char)(quote ? '\0' : *in);
            else
                *out++ = *in;
        }
        if (quote)
            exit(cli_error("a %c is not closed in the options: %s", quote, line));
    }
    return list;
}

/* ---- Choosing ---- */

static const char kept[] =
    "@(-m!(llvm)|-O?([0-3s])|-pthread|-ansi|-nostdinc*|-stdlib=*|--target=*|"
    "-cl-@(fast-relaxed-math|single-precision-constant)|"
    "-f?(no-)@(pack-struct*|short-enums|short-wchar|?(un)signed-char|ms-extensions|declspec|"
    "char8_t|exceptions|rtti|gnu-keywords|operator-names))";
static const char irrelevant[] = "-@([WOgfwclL]*|pedantic*|pipe)";

/* The value of option `name` at word `*i`, joined to it or in the next word; else NULL. */
static const char *value_of(const char *name, const word_list *list, size_t *i)
{
    const char *const word = list->words[*i];
    if (strncmp(word, name, strlen(name)) != 0)
        return NULL;
    const char *const rest = word + strlen(name);
    if (*rest)
        return rest + (*rest == '=');
    if (++*i == list->count)
        exit(cli_error("the compiler option %s needs a value", name));
    return list->words[*i];
}

/* Older libclang knows the newest standards by their working names, and newer ones still do. */
static const char *known_standard(const char *name)
{
    const int stem = (int)strlen(name) - 2;
    if (matches(name, "*++2[36c]"))
        return text("%.*s2b", stem, name);
    if (matches(name, "@(c|gnu)2[3y]"))
        return text("%.*s2x", stem, name);
    return strcasecmp(name, "CL3.1") ? name : "CL3.0";
}

static bool take_flag(build_flags *build, const word_list *list, size_t *i, const char *folder)
{
    static const char *const with_path[] = {"-I",       "-isystem", "-iquote",   "-idirafter",
                                            "-include", "-imacros", "-isysroot", "--sysroot"};
    static const char *const with_text[] = {"-D", "-U", "-target"};
    const char *value = NULL;
    for (size_t k = 0; k < CLP_COUNT(with_path) + CLP_COUNT(with_text); k++) {
        const bool is_path = k < CLP_COUNT(with_path);
        const char *const name = is_path ? with_path[k] : with_text[k - CLP_COUNT(with_path)];
        if (!(value = value_of(name, list, i)))
            continue;
        const char *const moved = is_path && folder ? text("%s/%s", folder, value) : NULL;
        word_list_add(&build->flags, name);
        word_list_add(&build->flags,
                      moved && *value != '/' && access(moved, F_OK) == 0 ? moved : value);
        return true;
    }
    if ((value = value_of("-cl-std", list, i)) || (value = value_of("-std=", list, i)) ||
        (value = value_of("--std", list, i)))
        build->standard = known_standard(value);
    else if ((value = value_of("-x", list, i)))
        build->language = value;
    else if (!strcmp(list->words[*i], "--driver-mode=g++"))
        build->language = "c++";
    else if (matches(list->words[*i], kept))
        word_list_add(&build->flags, list->words[*i]);
    else
        return matches(list->words[*i], irrelevant);
    return true;
}

/* Paths are relative to `folder`. Without one, the user has typed the words. */
static void take_flags(build_flags *build, const word_list *list, const char *folder)
{
    for (size_t i = 0; i < list->count; i++)
        if (!take_flag(build, list, &i, folder) && !folder)
            cli_error("note: the compiler option '%s' is left out", list->words[i]);
}

void options_take(source_options *options, int option, char **argv, const char *usage)
{
    word_list list = {0};
    switch (option) {
    case 'I':
    case 'D':
        word_list_add(&list, text("-%c", option));
        word_list_add(&list, optarg);
        take_flags(&options->kernel, &list, NULL);
        take_flags(&options->host, &list, NULL);
        break;
    case 'K':
    case 'H':
        list = split(optarg);
        take_flags(option == 'K' ? &options->kernel : &options->host, &list, NULL);
        *(option == 'K' ? &options->for_kernel : &options->for_host) = true;
        break;
    case 'C':
        options->database = optarg;
        options->for_host = true;
        break;
    case 'd':
        cli_note_no_device(argv[0]);
        break;
    case 'h':
        fputs(usage, stdout);
        exit(cli_finish(CLI_OK));
    default:
        exit(cli_bad_option(option, argv));
    }
}

/* ---- Options from files, which the command line overrides ---- */

static build_flags followed_by(build_flags build, const build_flags *later)
{
    for (size_t i = 0; i < later->flags.count; i++)
        word_list_add(&build.flags, later->flags.words[i]);
    build.standard = later->standard ? later->standard : build.standard;
    build.language = later->language ? later->language : build.language;
    return build;
}

/* The rest of the last line that begins so, or "". */
static const char *saved_line(const char *contents, const char *start)
{
    const char *rest = "";
    while ((contents = strstr(contents, start)))
        rest = contents += strlen(start);
    return text("%.*s", (int)strcspn(rest, "\r\n"), rest);
}

build_flags options_for_kernel(const source_options *options, const char *path,
                               const char *contents)
{
    build_flags build = {0};
    if (matches(path, "*.cl"))
        word_list_add(&build.flags, text("-I%.*s.include", (int)strlen(path) - 3, path));
    const char *const folder = saved_line(contents, "\n// clpool build folder: ");
    const word_list saved = split(saved_line(contents, "\n// clpool build options: "));
    take_flags(&build, &saved, *folder ? folder : ".");
    if (*folder) /* drivers look there, for want of a file name */
        word_list_add(&build.flags, text("-idirafter%s", folder));
    return followed_by(build, &options->kernel);
}

/* For a header, which has no command of its own, libclang takes that of the nearest source. */
static void read_database(build_flags *build, const char *where, const char *path)
{
    static const char name[] = "compile_commands.json";
    const char *const folder = matches(where, text("?(*/)%s", name))
                                   ? text("%.*s.", (int)(strlen(where) - strlen(name)), where)
                                   : where;
    CXCompilationDatabase_Error error = CXCompilationDatabase_NoError;
    CXCompilationDatabase database = clang_CompilationDatabase_fromDirectory(folder, &error);
    char *const whole_path = realpath(path, NULL);
    CXCompileCommands commands =
        clang_CompilationDatabase_getCompileCommands(database, whole_path ? whole_path : path);
    free(whole_path);
    CXCompileCommand command = clang_CompileCommands_getCommand(commands, 0);
    word_list list = {0};
    for (unsigned i = 1; i < clang_CompileCommand_getNumArgs(command); i++) {
        const char *const word = take_string(clang_CompileCommand_getArg(command, i));
        if (matches(word, "-@(o|M[FTQ]|include-pch|Xlinker)"))
            i++;
        else if (strcmp(word, "-Xclang") != 0)
            word_list_add(&list, word);
    }
    take_flags(build, &list, take_string(clang_CompileCommand_getDirectory(command)));
    clang_CompileCommands_dispose(commands);
    clang_CompilationDatabase_dispose(database);
    if (!database)
        exit(cli_error("cannot read %s: give a valid %s, or its folder", where, name));
    if (!command)
        exit(cli_error("%s has no command that suits %s", where, path));
}

build_flags options_for_host(const source_options *options, const char *path)
{
    build_flags build = {0};
    if (options->database)
        read_database(&build, options->database, path);
    return followed_by(build, &options->host);
}
