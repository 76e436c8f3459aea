/* A picture of where the range allocator or the planner puts each block, with time to the right and
 * offsets upward. A few blocks are drawn as shapes. Many are drawn as a bitmap of how much of each
 * cell they cover, with outlines for the large ones, so the page does not grow with the trace. */
#include "cli/overhead/study.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LEFT = 84, TOP = 12, WIDTH = 820, HEIGHT = 340, MAX_SHAPES = 2000, MAX_NAME_BYTES = 80 };
enum { COLUMNS = 656, ROWS = 272, SHADES = 16 }; /* of the bitmap, whose rows need no padding */
enum { LIVE, PADDING, LAYERS };

typedef struct map {
    const study *all;
    const allocator *way;
    uint64_t alignment;
    uint64_t *offsets; /* of each allocation in turn */
    uint64_t begin, end, top;
} map;

/* In fractions of the whole picture. */
typedef struct box {
    double left, right, bottom, top;
} box;

static const trace_block *nth_block(const map *view, size_t n)
{
    return &view->all->workload.blocks[view->all->calls.blocks[n]];
}

static box nth_box(const map *view, size_t n, int layer)
{
    const trace_block *const block = nth_block(view, n);
    const uint64_t offset = view->offsets[n], end = offset + block->size;
    const uint64_t align = clp_max(view->alignment, block->alignment);
    const uint64_t padded = clp_min(clp_align_up(end, align), view->top);
    const double duration = (double)(view->end - view->begin), height = (double)view->top;
    return (box){(double)(block->lower - view->begin) / duration,
                 (double)(block->upper - view->begin) / duration,
                 (double)(layer == LIVE ? offset : end) / height,
                 (double)(layer == LIVE ? end : padded) / height};
}

/* ---- The bitmap ----------------------------------------------------------------------------- */

/* Holds differences between cells until sum_cells, so that a box of any size costs the same. */
typedef double coverage[ROWS + 2][COLUMNS + 2];

static void add_corner(coverage cells, double x, double y, double sign)
{
    const size_t column = (size_t)(x * COLUMNS), row = (size_t)(y * ROWS);
    const double right = x * COLUMNS - (double)column, up = y * ROWS - (double)row;
    cells[row][column] += sign * (1 - right) * (1 - up);
    cells[row][column + 1] += sign * right * (1 - up);
    cells[row + 1][column] += sign * (1 - right) * up;
    cells[row + 1][column + 1] += sign * right * up;
}

static void sum_cells(coverage cells)
{
    for (size_t row = 0; row < ROWS; row++) {
        double sum = 0;
        for (size_t column = 0; column < COLUMNS; column++) {
            sum += cells[row][column];
            cells[row][column] = sum + (row ? cells[row - 1][column] : 0);
        }
    }
}

static void cover(const map *view, int layer, coverage cells)
{
    for (size_t n = 0; n < view->all->calls.allocations; n++) {
        const box area = nth_box(view, n, layer);
        add_corner(cells, area.left, area.bottom, 1);
        add_corner(cells, area.right, area.bottom, -1);
        add_corner(cells, area.left, area.top, -1);
        add_corner(cells, area.right, area.top, 1);
    }
    sum_cells(cells);
}

static long shade(double covered)
{
    return lround(fmin(fmax(covered, 0), 1) * (SHADES - 1));
}

static uint8_t *put_word(uint8_t *at, uint32_t word)
{
    for (int shift = 0; shift < 32; shift += 8)
        *at++ = (uint8_t)(word >> shift);
    return at;
}

/* A BMP file of one byte a cell: the shades of the live bytes and of the padding. */
enum { BMP_PIXELS_AT = 54 + 4 * SHADES * SHADES, BMP_BYTES = BMP_PIXELS_AT + COLUMNS * ROWS };

static void encode_bmp(coverage *layers, uint8_t *at)
{
    static const uint32_t header[13] = {BMP_BYTES, 0,    BMP_PIXELS_AT, 40,
                                        COLUMNS,   ROWS, 1 | 8 << 16};
    static const int ink[LAYERS][3] = {{0xC2, 0x8B, 0x3B}, {0x50, 0xB6, 0xF0}}; /* blue first */
    *at++ = 'B';
    *at++ = 'M';
    for (size_t i = 0; i < CLP_COUNT(header); i++)
        at = put_word(at, header[i]);
    for (int entry = 0; entry < SHADES * SHADES; entry++, at += 4) {
        for (int i = 0; i < 3; i++) {
            const int dark =
                entry / SHADES * (255 - ink[LIVE][i]) + entry % SHADES * (255 - ink[PADDING][i]);
            at[i] = (uint8_t)(255 - clp_min((uint64_t)dark / (SHADES - 1), 255));
        }
    }
    for (size_t row = 0; row < ROWS; row++) {
        for (size_t column = 0; column < COLUMNS; column++) {
            /* A block of lesser alignment may lie in another's padding. */
            const double live = layers[LIVE][row][column];
            const double padding = fmin(layers[PADDING][row][column], 1 - live);
            *at++ = (uint8_t)(shade(live) * SHADES + shade(padding));
        }
    }
}

static bool write_bitmap(const map *view, FILE *page)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    struct {
        coverage layers[LAYERS];
        uint8_t file[(BMP_BYTES + 2) / 3 * 3]; /* whole groups for base 64 */
    } *const bitmap = calloc(1, sizeof *bitmap);
    if (!bitmap)
        return clp_fail(false, "out of memory for the map");
    for (int layer = 0; layer < LAYERS; layer++)
        cover(view, layer, bitmap->layers[layer]);
    encode_bmp(bitmap->layers, bitmap->file);
    fprintf(page,
            "<image x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" preserveAspectRatio=\"none\" "
            "href=\"data:image/bmp;base64,",
            LEFT, TOP, WIDTH, HEIGHT);
    for (const uint8_t *at = bitmap->file; at < bitmap->file + sizeof bitmap->file; at += 3)
        for (int shift = 18; shift >= 0; shift -= 6)
            fputc(digits[(at[0] << 16 | at[1] << 8 | at[2]) >> shift & 63], page);
    fputs("\"/>\n", page);
    free(bitmap);
    return true;
}

/* ---- Shapes --------------------------------------------------------------------------------- */

static void open_rect(FILE *page, box area, bool outlined)
{
    fprintf(page, "<rect%s x=\"%.2f\" y=\"%.2f\" width=\"%.4g\" height=\"%.4g\">",
            outlined ? " class=\"edge\"" : "", LEFT + WIDTH * area.left,
            TOP + HEIGHT * (1 - area.top), WIDTH * (area.right - area.left),
            HEIGHT * (area.top - area.bottom));
}

static void write_padding(const map *view, FILE *page)
{
    fputs("<g class=\"pads\">\n", page);
    for (size_t n = 0; n < view->all->calls.allocations; n++) {
        const box area = nth_box(view, n, PADDING);
        if ((area.top - area.bottom) * HEIGHT < 0.01)
            continue;
        open_rect(page, area, false);
        fputs("</rect>\n", page);
    }
    fputs("</g>\n", page);
}

/* Blocks do not overlap, so at most MAX_SHAPES of them are large enough to stand over a bitmap. */
static void write_blocks(const map *view, bool over_bitmap, FILE *page)
{
    fprintf(page, "<g class=\"blocks\"%s>\n", over_bitmap ? " fill-opacity=\"0\"" : "");
    for (size_t n = 0; n < view->all->calls.allocations; n++) {
        const box area = nth_box(view, n, LIVE);
        const double width = area.right - area.left, height = area.top - area.bottom;
        const bool thick = height * HEIGHT >= 2 && width * WIDTH >= 2;
        if (over_bitmap && (!thick || width * height * MAX_SHAPES < 1))
            continue;
        const trace_block *const block = nth_block(view, n);
        char name[MAX_NAME_BYTES + 1];
        snprintf(name, sizeof name, "%s", trace_name(&view->all->workload, block));
        open_rect(page, area, thick);
        fputs("<title>", page);
        html_text(page, name);
        fprintf(page, "%s%s bytes at %s, from %s to %s</title></rect>\n", *name ? ": " : "",
                format_count(block->size).text, format_count(view->offsets[n]).text,
                trace_time(&view->all->workload, block->lower).text,
                trace_time(&view->all->workload, block->upper).text);
    }
    fputs("</g>\n", page);
}

static void write_axes(const map *view, FILE *page)
{
    for (uint64_t quarter = 0; quarter <= 4; quarter++)
        fprintf(page, "<text x=\"%d\" y=\"%d\" text-anchor=\"end\">%s</text>\n", LEFT - 8,
                TOP + HEIGHT + 4 - HEIGHT / 4 * (int)quarter,
                format_bytes(view->top * quarter / 4).text);
    fprintf(page,
            "<g transform=\"translate(%d %d)\"><text>%s</text>"
            "<text x=\"%d\" text-anchor=\"middle\">time</text>"
            "<text x=\"%d\" text-anchor=\"end\">%s</text></g>\n"
            "<g fill=\"none\" stroke=\"#222\"><path stroke=\"#888\" d=\"M%d %dh%dv%dh-%dz\"/>"
            "<path stroke-dasharray=\"6 4\" d=\"M%d %.1fh%d\"/></g>\n",
            LEFT, TOP + HEIGHT + 20, trace_time(&view->all->workload, view->begin).text, WIDTH / 2,
            WIDTH, trace_time(&view->all->workload, view->end).text, LEFT, TOP, WIDTH, HEIGHT,
            WIDTH, LEFT,
            TOP + HEIGHT * (1 - (double)view->all->calls.peak_live / (double)view->top), WIDTH);
}

static bool write_map(map *view, FILE *page)
{
    const schedule *const calls = &view->all->calls;
    replay job = study_replay(view->all, view->way, view->alignment);
    job.repeat = 1;
    job.addresses = view->offsets;
    replay_result result;
    if (!replay_run(&job, &result))
        return false;
    view->top = result.peak_reserved;
    view->begin = nth_block(view, 0)->lower;
    for (size_t n = 0; n < calls->allocations; n++)
        view->end = clp_max(view->end, nth_block(view, n)->upper);

    fprintf(page,
            "<h3>%s at alignment %" PRIu64 ": %s times the live bytes</h3>\n"
            "<svg viewBox=\"0 0 920 %d\" role=\"img\" aria-label=\"Offset over time\">\n",
            view->way->name, view->alignment, format_ratio(study_ratio(view->all, &result)).text,
            TOP + HEIGHT + 28);
    const bool many = calls->allocations > MAX_SHAPES;
    if (!many)
        write_padding(view, page);
    else if (!write_bitmap(view, page))
        return false;
    write_blocks(view, many, page);
    write_axes(view, page);
    fputs("</svg>\n", page);
    return true;
}

bool study_write_map(const study *all, const allocator *way, uint64_t alignment, FILE *page)
{
    map view = {.all = all, .way = way, .alignment = alignment};
    view.offsets = calloc(all->calls.allocations, sizeof *view.offsets);
    const bool written =
        view.offsets ? write_map(&view, page) : clp_fail(false, "out of memory for the map");
    free(view.offsets);
    return written;
}
