#include "cli/overhead/header.h"

#include "base/arith.h"
#include "base/error.h"

#include <ctype.h>
#include <string.h>

/* A list of lifetimes, and a log of events as RMM writes it. */
static const char *const formats[][COLUMNS] = {
    {"id", "lower", "upper", "size", [ALIGNMENT] = "alignment"},
    {"pointer", [SIZE] = "size", "action", "alignment"},
};
static const char expected_header[] = "a trace begins with id,lower,upper,size[,alignment], and a "
                                      "log with Thread,Time,Action,Pointer,Size,Stream";

bool header_open_parser(const header *columns, struct csv_parser *parser)
{
    if (csv_init(parser, 0) != 0)
        return clp_fail(false, "cannot start the CSV parser");
    csv_set_delim(parser, columns->delimiter);
    csv_set_blk_size(parser, 4096);
    return true;
}

bool header_take_cell(const header *columns, const char *bytes, size_t size, text_span *cell)
{
    const char *const begin = size ? bytes : "";
    *cell = text_trim((text_span){begin, begin + size});
    return size || columns->delimiter != ' ';
}

column header_column(const header *columns, size_t place)
{
    column known = ID;
    while (known < COLUMNS && columns->place[known] != place)
        known++;
    return known;
}

/* Compares the letters and digits of a heading, so that "# ID" and "Size (bytes)" are known. */
static column named_column(header *columns, text_span cell)
{
    char word[32] = {0};
    size_t length = 0;
    for (const char *c = cell.begin; c < cell.end && length < sizeof word - 1; c++)
        if (isalnum((unsigned char)*c) || (unsigned char)*c > 127)
            word[length++] = (char)tolower((unsigned char)*c);
    if (!strcmp(word, "sizebytes"))
        return SIZE;
    if (!strcmp(word, "align") || !strcmp(word, "alignbytes") || !strcmp(word, "alignmentbytes"))
        return ALIGNMENT;
    column known = ID;
    while (known < COLUMNS && !(columns->names[known] && !strcmp(word, columns->names[known])))
        known++;
    columns->odd_alignment |= known == OTHER && !strncmp(word, "align", 5) && strstr(word, "bit");
    return known;
}

void header_add(void *bytes, size_t size, void *user)
{
    header *const columns = user;
    text_span cell;
    if (!header_take_cell(columns, bytes, size, &cell))
        return;
    if (columns->delimiter == ' ' && columns->cells == 0 && size == 1 && *(char *)bytes == '#')
        return; /* NumPy's mark of a header */
    columns->cells++;
    if (cell.begin == cell.end)
        return;
    columns->width = columns->cells;
    uint64_t number = 0;
    columns->numbers += text_to_bytes(cell, "", &number);
    const column known = named_column(columns, cell);
    if (known == OTHER)
        return;
    if (columns->place[known])
        columns->repeated = columns->names[known];
    else if (known < ALIGNMENT)
        columns->required++;
    columns->place[known] = columns->cells;
}

static bool read_as_header(text_span line, header *columns)
{
    struct csv_parser parser;
    if (!header_open_parser(columns, &parser))
        return false;
    const size_t length = clp_min((size_t)(line.end - line.begin), MAX_ROW_BYTES);
    const bool parsed = csv_parse(&parser, line.begin, length, header_add, NULL, columns) == length;
    csv_fini(&parser, header_add, NULL, columns);
    csv_free(&parser);
    return parsed || clp_fail(false, "out of memory for the trace");
}

static const char *missing_column(const header *columns)
{
    for (column needed = ID; needed < ALIGNMENT; needed++)
        if (columns->names[needed] && !columns->place[needed])
            return columns->names[needed];
    return NULL;
}

static bool is_whole(const header *columns)
{
    return columns->required && !missing_column(columns);
}

bool header_check(const header *columns)
{
    if (!is_whole(columns))
        return clp_fail(false, "the column '%s' is missing: %s", missing_column(columns),
                        expected_header);
    if (columns->repeated)
        return clp_fail(false, "two columns are named '%s'", columns->repeated);
    if (columns->odd_alignment && !columns->place[ALIGNMENT])
        return clp_fail(false, "the alignment column is in bits; give it in bytes");
    return true;
}

/* Looks for a line that comes nearer to being the header than `best` does, in the format and with
 * the delimiter of `blank`. */
static bool try_form(header blank, header *best, text_span *text, size_t *best_line)
{
    size_t data_line = 0;
    text_span rest = *text;
    for (size_t number = 1; number <= MAX_TITLE_LINES && rest.begin < rest.end; number++) {
        const text_span line = text_take_line(&rest);
        header columns = blank;
        if (!read_as_header(line, &columns))
            return false;
        if (is_whole(&columns) || columns.required > clp_max(best->required, 1)) {
            *best = columns;
            *best_line = number;
        }
        if (is_whole(&columns)) {
            text->begin = line.begin;
            if (!data_line)
                return true;
            *best_line = data_line;
            return clp_fail(false, "a row of numbers above the header, which is on line %zu",
                            number);
        }
        if (columns.numbers >= 3 && !data_line && *line.begin != '#')
            data_line = number;
    }
    return true;
}

bool header_find(header *columns, text_span *text, size_t *line)
{
    *columns = (header){0};
    /* Spaces are the last resort, since they also part the words of a title. */
    for (const char *next = ",;\t| "; *next && !(*next == ' ' && columns->required); next++) {
        for (size_t i = 0; i < CLP_COUNT(formats) && !is_whole(columns); i++) {
            const header blank = {.names = formats[i], .delimiter = (unsigned char)*next};
            if (!try_form(blank, columns, text, line))
                return false;
        }
    }
    if (columns->required)
        return header_check(columns);
    *line = 1;
    return clp_fail(false, "%s: %s", text->begin == text->end ? "the file is empty" : "no header",
                    expected_header);
}
