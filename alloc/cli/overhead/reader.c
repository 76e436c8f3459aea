/* Reading a trace from CSV. libcsv splits the cells; it gets a line at a time, so that a message
 * can name the line. */
#include "cli/overhead/events.h"
#include "cli/overhead/header.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

typedef struct reader {
    trace *workload;
    header columns;
    event_log log;
    size_t line; /* where the present row begins; 0 for a fault of the whole file */
    size_t rows;
    uint64_t size_sum, upper_sum;
    bool failed;
    struct row {
        trace_block block;
        bool lower_negative, upper_negative;
        event_action action;
        size_t cells, width;
        size_t texts; /* how many of its cells the trace holds */
        bool remark;  /* its one cell begins with '#', or is the fence of a Markdown block */
        bool bad;     /* a cell is wrong, and the message says how */
    } row;
} reader;

static bool read_alignment(text_span cell, uint32_t *alignment)
{
    uint64_t bytes = 0;
    if (cell.begin < cell.end && !text_to_bytes(cell, "alignment", &bytes))
        return false;
    *alignment = (uint32_t)clp_max(bytes, 1);
    return (bytes <= TRACE_MAX_ALIGNMENT && clp_is_power_of_two(*alignment)) ||
           clp_fail(false, "alignment %" PRIu64 " is not a power of two up to 2^30", bytes);
}

/* Some compilers give -1 for what lives before the first step. */
static bool read_time(text_span cell, const char *what, uint64_t *magnitude, bool *negative)
{
    *negative =
        cell.end - cell.begin > 1 && cell.begin[0] == '-' && isdigit((unsigned char)cell.begin[1]);
    cell.begin += *negative;
    return text_to_number(cell, what, magnitude);
}

static bool keep_text(reader *in, column kind, text_span cell)
{
    if (kind != ID && !(kind == OTHER && in->workload->lossless))
        return true;
    if (kind == ID)
        in->workload->id_text = in->row.texts;
    in->row.texts++;
    return trace_add_text(in->workload, cell);
}

static bool read_cell(reader *in, column kind, text_span cell)
{
    trace_block *const block = &in->row.block;
    switch (kind) {
    case LOWER:
        return read_time(cell, "lower", &block->lower, &in->row.lower_negative);
    case UPPER:
        return read_time(cell, "upper", &block->upper, &in->row.upper_negative);
    case SIZE:
        return text_to_bytes(cell, "size", &block->size);
    case ALIGNMENT:
        return read_alignment(cell, &block->alignment);
    case ACTION:
        return events_read_action(cell, &in->row.action);
    default:
        return keep_text(in, kind, cell);
    }
}

static void on_cell(void *bytes, size_t size, void *user)
{
    reader *const in = user;
    struct row *const row = &in->row;
    text_span cell;
    if (!header_take_cell(&in->columns, bytes, size, &cell))
        return;
    if (in->rows == 0) {
        const size_t before = in->columns.cells;
        header_add(bytes, size, &in->columns);
        if (in->columns.cells > before)
            in->failed |= !keep_text(in, header_column(&in->columns, in->columns.cells), cell);
        return;
    }
    row->cells++;
    if (cell.begin < cell.end) {
        row->width = row->cells;
        row->remark = row->cells == 1 && (*cell.begin == '#' || text_is(cell, "```"));
    }
    if (!row->bad && row->cells <= in->columns.width)
        row->bad = !read_cell(in, header_column(&in->columns, row->cells), cell);
}

/* A spreadsheet's last row often holds the sums of the columns, which would pass for a block. */
static bool is_total(const reader *in, const struct row *row)
{
    if (in->workload->count < 2 || in->size_sum == 0 || row->block.size != in->size_sum ||
        row->block.upper != in->upper_sum || row->texts <= in->workload->id_text)
        return false;
    const char *const name = trace_name(in->workload, &row->block);
    return !name[0] || strcasestr(name, "total") || strcasestr(name, "sum");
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
                            in->columns.names[needed], row->cells, in->columns.width);
    if (!in->columns.place[ALIGNMENT])
        row->block.alignment = 1;
    if (is_total(in, row))
        return clp_fail(false, "this looks like a row of totals; delete it, or give it another id");
    if (row->bad)
        return false;
    for (; row->texts < in->workload->texts; row->texts++)
        if (!trace_add_text(in->workload, text_whole("")))
            return false;
    if (in->columns.place[ACTION] && row->cells < in->columns.width)
        return clp_fail(false, "the row is cut short, as by a program that died; delete it");
    if (in->columns.place[ACTION])
        return events_add(&in->log, in->workload, row->action, row->block);
    in->size_sum += row->block.size;
    in->upper_sum += row->block.upper;
    return trace_shift_times(in->workload, &row->block, row->lower_negative, row->upper_negative) &&
           trace_add(in->workload, row->block);
}

static void on_row(int terminator, void *user)
{
    (void)terminator;
    reader *const in = user;
    trace *const workload = in->workload;
    const size_t count = workload->count;
    if (in->rows++ == 0) {
        in->failed |= !header_check(&in->columns);
        workload->has_alignment = in->columns.place[ALIGNMENT];
        workload->texts =
            workload->lossless ? in->row.texts - (in->columns.cells - in->columns.width) : 1;
    } else {
        if (in->row.width > 0 && !in->row.remark)
            in->failed |= !add_row(in);
        if (workload->count == count)
            workload->text_bytes = in->row.block.text;
    }
    in->row = (struct row){.block.text = (uint32_t)workload->text_bytes};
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
    if (!header_open_parser(&in->columns, &parser))
        return false;
    /* The header is read again, as a row, because a heading may run over several lines. */
    in->columns = (header){.names = in->columns.names, .delimiter = in->columns.delimiter};
    const bool read = feed_lines(in, &parser, text);
    csv_free(&parser);
    events_end(&in->log, in->workload);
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
    return header_find(&in->columns, &text, &in->line) && read_rows(in, text);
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
