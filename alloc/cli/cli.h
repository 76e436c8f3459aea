/* What the commands share. Results go to standard output and messages to standard error. */
#ifndef CLP_CLI_CLI_H
#define CLP_CLI_CLI_H

#include "base/error.h"

#include <jansson.h>
#include <stdbool.h>

enum { CLI_OK = 0, CLI_FINDING = 1, CLI_ERROR = 2 };

/* Each takes its own name as argv[0], and returns the exit status. */
int cli_devices(int argc, char **argv);
int cli_layout(int argc, char **argv);
int cli_generate(int argc, char **argv);
int cli_overhead(int argc, char **argv);
int cli_plan(int argc, char **argv);
int cli_run(int argc, char **argv);

/* Prints "clpool: MESSAGE" and returns CLI_ERROR. */
CLP_PRINTF(1, 2) int cli_error(const char *format, ...);

/* Explains what getopt_long meant by `option`, '?' or ':', and returns CLI_ERROR. The option string
 * must begin with ':'. */
int cli_bad_option(int option, char *const *argv);

/* --device, or --device=DEVICE. */
bool cli_is_device_option(const char *word);

/* For a command that was given --device, and uses none. */
void cli_note_no_device(const char *command);

bool cli_same_file(const char *one, const char *other);

/* Makes Jansson end the program if it runs out of memory, rather than leave members out. */
void cli_start(void);

/* Returns `status`, unless the output could not be written. */
int cli_finish(int status);

/* A JSON string for text from outside, with U+FFFD for each byte that is not UTF-8. */
json_t *cli_json_text(const char *text);

/* Prints and releases `document`. NULL means that building it ran out of memory. */
int cli_print_json(json_t *document);

#endif
