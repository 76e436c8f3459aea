/* The header of a trace file: which format it has, and where its columns are. A call that fails
 * returns false, with the cause in clp_last_error(). */
#ifndef CLP_CLI_OVERHEAD_HEADER_H
#define CLP_CLI_OVERHEAD_HEADER_H

#include "cli/overhead/text.h"

#include <csv.h>

enum { MAX_TITLE_LINES = 100, MAX_ROW_BYTES = 1 << 20 };

/* Those before ALIGNMENT are required, in the formats that have them. */
typedef enum column { ID, LOWER, UPPER, SIZE, ACTION, ALIGNMENT, OTHER, COLUMNS = OTHER } column;

/* What a line says, if it is taken for the header. Places count from 1; 0 means absent. */
typedef struct header {
    const char *const *names; /* of the format's columns; NULL for those that it lacks */
    unsigned char delimiter;
    size_t place[COLUMNS];
    size_t cells, width; /* all of them, and up to the last that is not empty */
    size_t required;     /* how many of the required columns it has */
    size_t numbers;      /* how many cells are numbers */
    const char *repeated;
    bool odd_alignment;
} header;

/* Finds the first line in which some delimiter yields a format's required names, and takes the
 * lines above it off `text`. `*line` is its number, or that of the line at fault. */
bool header_find(header *columns, text_span *text, size_t *line);

/* A cell callback for libcsv, which adds one heading to the header at `user`. */
void header_add(void *bytes, size_t size, void *user);

bool header_check(const header *columns);

/* What the cell at this place holds. */
column header_column(const header *columns, size_t place);

/* Starts a parser for the rows under this header. */
bool header_open_parser(const header *columns, struct csv_parser *parser);

/* Trims a cell. Returns false for the empty ones that libcsv finds in a run of spaces, when those
 * are the delimiter. */
bool header_take_cell(const header *columns, const char *bytes, size_t size, text_span *cell);

#endif
