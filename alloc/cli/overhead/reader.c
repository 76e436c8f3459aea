/* Reading a trace from CSV. libcsv splits the cells; it gets a line at a time, so that a message
 * can name the line. The header is the first line in which some delimiter yields the four required
 * names, and the lines above it are a title. */
#include "cli/overhead/text.h"
#include "cli/overhead/trace.h"

#include <csv.h>
#include <ctype.h>
#include <inttypes.h>
#include <string.h>

enum { MAX_TITLE_LINES = 100, MAX_ROW_BYTES = 1 << 20 };

typedef enum column { ID, LOWER, UPPER, SIZE, ALIGNMENT, COLUMNS, REQUIRED = ALIGNMENT } column;
static const char *const column_names[COLUMNS] = {"id", "lower", "upper", "size", "alignment"};
static const char expected_header[] = "a trace begins with id,lower,upper,size[,alignment]";

/* What a line says, if it is taken for the header. Places count from 1; 0 means absent. */
typedef struct header {
    unsigned char delimiter;
    size_t place[COLUMNS];
    size_t cells, width; /* all of them, and up to the last that is not empty */
    size_t required;     /* how many of the required columns it has */
    size_t numbers;      /* how many cells are numbers */
    const char *repeated;
    bool odd_alignment;
} header;

typedef struct reader {
    trace *workload;
    header columns;
    size_t line; /* where the present row begins; 0 for a fault of the whole file */
    size_t rows;
    uint64_t size_sum, upper_sum;
    bool failed;
    struct row {
        trace_block block;
        char name[128];
        size_t cells, width;
        bool remark; /* its first cell begins with '#' */
        bool bad;    /* a cell is wrong, and the message says how */
    } row;
} reader;

static bool open_parser(struct csv_parser *parser, unsigned char delimiter)
{
    if (csv_init(parser, 0) != 0)
        return clp_fail(false, "cannot start the CSV parser");
    csv_set_delim(parser, delimiter);
    csv_set_blk_size(parser, 4096);
    return true;
}

/* False for the empty cells that libcsv finds in a run of spaces, when those are the delimiter. */
static bool take_cell(const header *columns, const char *bytes, size_t size, text_span *cell)
{
    const char *const begin = size ? bytes : "";
    *cell = text_trim((text_span){begin, begin + size});
    return size || columns->delimiter != ' ';
}

/* ---- The header ----------------------------------------------------------------------------- */

/* Compares the letters and digits of a heading, so that "# ID" and "Size (bytes)" are known. */
static column named_column(text_span cell, bool *odd_alignment)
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
    while (known < COLUMNS && strcmp(word, column_names[known]) != 0)
        known++;
    *odd_alignment |= known == COLUMNS && !strncmp(word, "align", 5) && strstr(word, "bit");
    return known;
}

static void on_heading(void *bytes, size_t size, void *user)
{
    header *const columns = user;
    text_span cell;
    if (!take_cell(columns, bytes, size, &cell))
        return;
    if (columns->delimiter == ' ' && columns->cells == 0 && size == 1 && *(char *)bytes == '#')
        return; /* NumPy's mark of a header */
    columns->cells++;
    if (cell.begin == cell.end)
        return;
    columns->width = columns->cells;
    uint64_t number = 0;
    columns->numbers += text_to_bytes(cell, "", &number);
    const column known = named_column(cell, &columns->odd_alignment);
    if (known == COLUMNS)
        return;
    if (columns->place[known])
        columns->repeated = column_names[known];
    else if (known < REQUIRED)
        columns->required++;
    columns->place[known] = columns->cells;
}

static bool read_as_header(text_span line, unsigned char delimiter, header *columns)
{
    struct csv_parser parser;
    if (!open_parser(&parser, delimiter))
        return false;
    *columns = (header){.delimiter = delimiter};
    const size_t length = clp_min((size_t)(line.end - line.begin), MAX_ROW_BYTES);
    const bool parsed = csv_parse(&parser, line.begin, length, on_heading, NULL, columns) == length;
    csv_fini(&parser, on_heading, NULL, columns);
    csv_free(&parser);
    return parsed || clp_fail(false, "out of memory for the trace");
}

static bool check_header(const header *columns)
{
    for (column needed = ID; needed < REQUIRED; needed++)
        if (!columns->place[needed])
            return clp_fail(false, "the column '%s' is missing: %s", column_names[needed],
                            expected_header);
    if (columns->repeated)
        return clp_fail(false, "two columns are named '%s'", columns->repeated);
    if (columns->odd_alignment && !columns->place[ALIGNMENT])
        return clp_fail(false, "the alignment column is in bits; give it in bytes");
    return true;
}

/* Looks for a line that comes nearer to being the header than any so far. If it finds the header,
 * it takes the title off `text`. */
static bool try_delimiter(reader *in, unsigned char delimiter, text_span *text)
{
    size_t data_line = 0;
    text_span rest = *text;
    for (size_t number = 1; number <= MAX_TITLE_LINES && rest.begin < rest.end; number++) {
        const text_span line = text_take_line(&rest);
        header columns;
        if (!read_as_header(line, delimiter, &columns))
            return false;
        if (columns.required > clp_max(in->columns.required, 1)) {
            in->columns = columns;
            in->line = number;
        }
        if (columns.required == REQUIRED) {
            text->begin = line.begin;
            if (!data_line)
                return true;
            in->line = data_line;
            return clp_fail(false, "a row of numbers above the header, which is on line %zu",
                            number);
        }
        if (columns.numbers >= 3 && !data_line && *line.begin != '#')
            data_line = number;
    }
    return true;
}

static bool find_header(reader *in, text_span *text)
{
    for (const char *next = ",;\t|"; *next && in->columns.required < REQUIRED; next++)
        if (!try_delimiter(in, (unsigned char)*next, text))
            return false;
    /* Spaces are the last resort, since they also part the words of a title. */
    if (!in->columns.required && !try_delimiter(in, ' ', text))
        return false;
    if (in->columns.required)
        return check_header(&in->columns);
    in->line = 1;
    return clp_fail(false, "%s: %s", text->begin == text->end ? "the file is empty" : "no header",
                    expected_header);
}

/* ---- The rows ------------------------------------------------------------------------------- */

static bool read_alignment(text_span cell, uint32_t *alignment)
{
    uint64_t bytes = 0;
    if (cell.begin < cell.end && !text_to_bytes(cell, "alignment", &bytes))
        return false;
    *alignment = (uint32_t)clp_max(bytes, 1);
    return (bytes <= TRACE_MAX_ALIGNMENT && clp_is_power_of_two(*alignment)) ||
           clp_fail(false, "alignment %" PRIu64 " is not a power of two up to 2^30", bytes);
}

static bool read_cell(struct row *row, const size_t *place, text_span cell)
{
    if (row->cells == place[LOWER])
        return text_to_number(cell, "lower", &row->block.lower);
    if (row->cells == place[UPPER])
        return text_to_number(cell, "upper", &row->block.upper);
    if (row->cells == place[SIZE])
        return text_to_bytes(cell, "size", &row->block.size);
    if (row->cells == place[ALIGNMENT])
        return read_alignment(cell, &row->block.alignment);
    if (row->cells == place[ID])
        memcpy(row->name, cell.begin,
               clp_min((size_t)(cell.end - cell.begin), sizeof row->name - 1));
    return true;
}

static void on_cell(void *bytes, size_t size, void *user)
{
    reader *const in = user;
    struct row *const row = &in->row;
    text_span cell;
    if (in->rows == 0)
        on_heading(bytes, size, &in->columns);
    if (in->rows == 0 || !take_cell(&in->columns, bytes, size, &cell))
        return;
    row->cells++;
    if (cell.begin < cell.end) {
        row->width = row->cells;
        row->remark = row->cells == 1 && *cell.begin == '#';
    }
    if (!row->bad)
        row->bad = !read_cell(row, in->columns.place, cell);
}

/* A spreadsheet's last row often holds the sums of the columns, which would pass for a block. */
static bool is_total(const reader *in, const struct row *row)
{
    return in->workload->count > 1 && row->block.size == in->size_sum &&
           row->block.upper == in->upper_sum &&
           (!row->name[0] || strcasestr(row->name, "total") || strcasestr(row->name, "sum"));
}

static bool add_row(reader *in)
{
    struct row *const row = &in->row;
    if (row->width > in->columns.width)
        return clp_fail(false, "the row has %zu cells, but the header names %zu", row->width,
                        in->columns.width);
    for (column needed = ID; needed < COLUMNS; needed++)
        if (in->columns.place[needed] > row->cells)
            return clp_fail(false, "'%s' is missing: the row ends after %zu of %zu cells",
                            column_names[needed], row->cells, in->columns.width);
    if (!in->columns.place[ALIGNMENT])
        row->block.alignment = 1;
    if (row->bad)
        return false;
    if (is_total(in, row))
        return clp_fail(false, "this looks like a row of totals; delete it, or give it another id");
    in->size_sum += row->block.size;
    in->upper_sum += row->block.upper;
    return trace_add(in->workload, row->block, row->name);
}

static void on_row(int terminator, void *user)
{
    (void)terminator;
    reader *const in = user;
    if (in->rows++ == 0)
        in->failed |= !check_header(&in->columns);
    else if (in->row.width > 0 && !in->row.remark)
        in->failed |= !add_row(in);
    in->row = (struct row){0};
}

static bool feed_lines(reader *in, struct csv_parser *parser, text_span text)
{
    size_t row_bytes = 0;
    for (size_t number = in->line; text.begin < text.end && !in->failed; number++) {
        const text_span line = text_take_line(&text);
        const size_t length = (size_t)(line.end - line.begin), rows = in->rows;
        if (row_bytes == 0)
            in->line = number;
        /* Every line end outside quotes ends a row. A stray quote is harmless within a line, but
         * across lines it would swallow rows. */
        csv_set_opts(parser, CSV_REPALL_NL | (row_bytes ? CSV_STRICT : 0));
        row_bytes += length;
        if (row_bytes > MAX_ROW_BYTES)
            return clp_fail(false, "the row is longer than 1 MiB, or a quote is never closed");
        if (csv_parse(parser, line.begin, length, on_cell, on_row, in) != length)
            return clp_fail(false, csv_error(parser) == CSV_EPARSE ? "a quote is never closed"
                                                                   : "out of memory for the trace");
        if (in->rows != rows)
            row_bytes = 0;
    }
    csv_set_opts(parser, CSV_STRICT | CSV_STRICT_FINI);
    if (!in->failed && csv_fini(parser, on_cell, on_row, in) != 0)
        return clp_fail(false, "a quote is never closed");
    return !in->failed;
}

static bool read_rows(reader *in, text_span text)
{
    struct csv_parser parser;
    if (!open_parser(&parser, in->columns.delimiter))
        return false;
    /* The header is read again, as a row, because a heading may run over several lines. */
    in->columns = (header){.delimiter = in->columns.delimiter};
    const bool read = feed_lines(in, &parser, text);
    csv_free(&parser);
    return read;
}

/* The number of the line on which `text` ends. */
static size_t last_line(text_span text)
{
    size_t lines = 1;
    for (const char *c = text.begin; c < text.end; c++)
        lines += *c == '\n' || (*c == '\r' && (c + 1 == text.end || c[1] != '\n'));
    return lines;
}

static bool read_text(reader *in, const void *bytes, size_t size, char **copy)
{
    if (size > TRACE_MAX_FILE_BYTES)
        return clp_fail(false, TRACE_FILE_TOO_LARGE);
    text_span text;
    if (!text_decode(bytes, size, &text, copy)) {
        in->line = last_line(text);
        return false;
    }
    /* Counting is far quicker than parsing, so an overlong file is refused early. */
    if (size > TRACE_MAX_ROWS && last_line(text) > TRACE_MAX_ROWS + MAX_TITLE_LINES + 1)
        return clp_fail(false, "too many rows: the limit is %" PRIu64, TRACE_MAX_ROWS);
    return find_header(in, &text) && read_rows(in, text);
}

bool trace_parse(trace *workload, const char *file, const void *bytes, size_t size)
{
    reader in = {.workload = workload};
    char *copy = NULL;
    const bool read = read_text(&in, bytes, size, &copy);
    free(copy);
    if (read)
        return true;
    trace_free(workload);
    /* A long path must leave room for the cause. */
    const char *const tail = file + strlen(file) - clp_min(strlen(file), 256);
    return in.line ? clp_fail(false, "%s:%zu: %s", tail, in.line, clp_last_error())
                   : clp_fail(false, "%s: %s", tail, clp_last_error());
}
