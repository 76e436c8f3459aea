/* Text as people save and type it: encodings, line ends and numbers. A call that fails returns
 * false, with the cause in clp_last_error(). */
#ifndef CLP_CLI_OVERHEAD_TEXT_H
#define CLP_CLI_OVERHEAD_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct text_span {
    const char *begin, *end;
} text_span;

/* Text that lasts for the expression it is made in. */
typedef struct short_text {
    char text[32];
} short_text;

text_span text_whole(const char *text);

/* Whether it is this word, in any letter case. */
bool text_is(text_span text, const char *word);

/* A file's text with no byte-order mark and no NUL, in an encoding that agrees with ASCII. It lies
 * in `bytes`, or else in `*copy`, which the caller frees even on failure. After a failure `*text`
 * is what came before the fault. */
bool text_decode(const void *bytes, size_t size, text_span *text, char **copy);

/* Takes the first line off `text`, with its LF, CRLF or CR. */
text_span text_take_line(text_span *text);

/* Leaves out the blanks at both ends, no-break spaces too. */
text_span text_trim(text_span text);

/* For "%.*s": as much of a text as a message should quote. */
int text_excerpt(text_span text);

/* A whole number that can be read in one way only. `what` names it in messages. */
bool text_to_number(text_span text, const char *what, uint64_t *number);

/* The same, with an optional unit: B, K or KiB, and so on up to TiB. */
bool text_to_bytes(text_span text, const char *what, uint64_t *bytes);

#endif
