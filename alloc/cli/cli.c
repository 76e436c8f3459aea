#include "cli/cli.h"

#include <errno.h>
#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

int cli_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("clpool: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    return CLI_ERROR;
}

int cli_bad_option(int option, char *const *argv)
{
    const char letter[] = {'-', (char)optopt, '\0'};
    const char *const word = argv[optind - 1], *const next = argv[optind];

    /* getopt has not yet stepped past a word such as -Wall. */
    const bool unfinished = next && strncmp(next, letter, 2) == 0;
    const char *const name =
        optopt > 0 && optopt < 128 && (unfinished || strncmp(word, "--", 2) != 0) ? letter : word;
    if (option == ':')
        return cli_error("%s needs a value; see 'clpool %s --help'", name, argv[0]);
    if (cli_is_device_option(name))
        return cli_error("'clpool %s' takes no --device: the program chooses its own", argv[0]);
    return cli_error("unknown option %s; see 'clpool %s --help'", name, argv[0]);
}

bool cli_is_device_option(const char *word)
{
    return !strcmp(word, "--device") || !strncmp(word, "--device=", strlen("--device="));
}

void cli_note_no_device(const char *command)
{
    cli_error("note: 'clpool %s' uses no device, so --device changes nothing", command);
}

bool cli_same_file(const char *one, const char *other)
{
    struct stat a, b;
    return stat(one, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

static void *allocate_or_exit(size_t size)
{
    void *const memory = malloc(size);
    if (!memory)
        exit(cli_error("out of memory"));
    return memory;
}

void cli_start(void)
{
    json_set_alloc_funcs(allocate_or_exit, free);
}

int cli_finish(int status)
{
    if (fflush(stdout) != 0 || ferror(stdout))
        return cli_error("cannot write the output: %s", strerror(errno));
    return status;
}

/* The length of the UTF-8 character that `text` begins with, as Jansson judges it; 0 if none. */
static size_t character_bytes(const char *text)
{
    for (size_t bytes = 1; bytes <= 4 && text[bytes - 1]; bytes++) {
        json_t *const valid = json_stringn(text, bytes);
        if (valid) {
            json_decref(valid);
            return bytes;
        }
    }
    return 0;
}

json_t *cli_json_text(const char *text)
{
    static const char replacement[3] = {'\xEF', '\xBF', '\xBD'};
    json_t *string = json_string(text);
    if (string)
        return string;
    char *const mended = allocate_or_exit(strlen(text) * sizeof replacement + 1);
    size_t length = 0;
    while (*text) {
        const size_t bytes = character_bytes(text);
        const size_t written = bytes ? bytes : sizeof replacement;
        memcpy(mended + length, bytes ? text : replacement, written);
        length += written;
        text += bytes ? bytes : 1;
    }
    string = json_stringn(mended, length);
    free(mended);
    return string;
}

int cli_print_json(json_t *document)
{
    if (!document)
        return cli_error("out of memory");
    json_dumpf(document, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(6));
    putchar('\n');
    json_decref(document);
    return CLI_OK;
}
