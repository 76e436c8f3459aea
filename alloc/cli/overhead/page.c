/* The results as one HTML page, which has no script and loads nothing. */
#include "cli/cli.h"
#include "cli/overhead/study.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { LEFT = 64, TOP = 12, WIDTH = 660, HEIGHT = 320, LEGEND = LEFT + WIDTH + 28 };

static const char head[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" "
    "content=\"default-src 'none'; style-src 'unsafe-inline'; img-src data:\">\n"
    "<style>\n"
    "body{font:16px/1.5 system-ui,sans-serif;color:#222;background:#fff;max-width:920px;"
    "margin:2em auto;padding:0 1em}\n"
    "h1{font-size:1.5em;overflow-wrap:anywhere}h2{font-size:1.2em;margin-top:2em}\n"
    ".advice{border-left:4px solid #0072b2;background:#f0f6fa;padding:.7em 1em}\n"
    "svg{width:100%;font-size:13px}.grid{stroke:#e2e2e2}\n"
    ".blocks{fill:#3b8bc2}.pads{fill:#f0b650}.edge{stroke:#174a6b;stroke-width:.4}\n"
    ".blocks :hover{fill:#174a6b;fill-opacity:1}image{image-rendering:pixelated}\n"
    "i{display:inline-block;width:.8em;height:.8em;border:1px solid #888}\n"
    "dl{display:grid;grid-template-columns:auto 1fr;gap:0 1em}dt{font-weight:600}dd{margin:0}\n"
    ".wide{overflow-x:auto}table{border-collapse:collapse;width:100%;font-size:14px}\n"
    "tbody{border-top:1px solid #ccc}th,td{padding:1px 8px;text-align:right;white-space:nowrap}\n"
    "th:first-child,td:first-child{text-align:left}\n"
    "</style>\n";

/* Colours that colour-blind readers can tell apart. */
static const char *const colours[STUDY_MAX_ALLOCATORS] = {
    "#009e73", "#0072b2", "#d55e00", "#cc79a7", "#555555", "#e69f00", "#56b4e9"};

void html_text(FILE *page, const char *text)
{
    json_t *const valid = cli_json_text(text);
    for (const char *c = valid ? json_string_value(valid) : "?"; *c; c++) {
        if (strchr("<>&\"'", *c))
            fprintf(page, "&#%d;", *c);
        else
            fputc((unsigned char)*c < ' ' ? ' ' : *c, page);
    }
    json_decref(valid);
}

/* ---- Overhead against alignment ------------------------------------------------------------- */

static double chart_x(const study *all, size_t row)
{
    const double first = log2((double)all->alignments[0]);
    const double span = log2((double)all->alignments[all->alignment_count - 1]) - first;
    return LEFT + WIDTH * (span > 0 ? (log2((double)all->alignments[row]) - first) / span : 0.5);
}

/* The scale is logarithmic, from 1 to `top`. */
static double chart_y(double ratio, double top)
{
    return TOP + HEIGHT * (1 - log(ratio) / log(top));
}

/* Draws the scale, and returns its top. Ticks are round steps up to 4, and powers of two beyond. */
static double write_scale(FILE *page, double most)
{
    const double stride = most <= 1.05 ? 0.01 : most <= 1.3 ? 0.05 : most <= 2 ? 0.2 : 0.5;
    const double factor = most <= 4 ? 1 : exp2(ceil(log2(most) / 8));
    const int ticks =
        (int)fmax(1, ceil(factor > 1 ? log(most) / log(factor) : (most - 1) / stride));
    const double top = factor > 1 ? pow(factor, ticks) : 1 + stride * ticks;
    for (int i = 0; i <= ticks; i++) {
        const double tick = factor > 1 ? pow(factor, i) : 1 + stride * i, y = chart_y(tick, top);
        fprintf(page,
                "<path class=\"grid\" d=\"M%d %.1fh%d\"/>"
                "<text x=\"%d\" y=\"%.1f\" text-anchor=\"end\">%g&#215;</text>\n",
                LEFT, y, WIDTH, LEFT - 10, y + 4, tick);
    }
    return top;
}

static void write_series(const study *all, size_t column, double top, FILE *page)
{
    const allocator *const way = all->allocators[column];
    const int legend_y = TOP + 10 + 22 * (int)column;
    /* Later lines are thinner, so that lines which coincide all show. */
    const double thickness = way->is_model ? 1.5 : 5 - 1.2 * (double)column;
    fprintf(page, "<g fill=\"%s\"><path fill=\"none\" stroke=\"%s\" stroke-width=\"%.1f\"%s d=\"",
            colours[column], colours[column], thickness,
            way->is_model ? " stroke-dasharray=\"6 4\"" : "");
    for (size_t row = 0; row < all->alignment_count; row++)
        fprintf(page, "%c%.1f %.1f", row ? 'L' : 'M', chart_x(all, row),
                chart_y(study_ratio(all, &all->results[row][column]), top));
    fprintf(page, "M%d %dh26\"/><text x=\"%d\" y=\"%d\" fill=\"#222\">%s</text>\n", LEGEND,
            legend_y, LEGEND + 32, legend_y + 4, format_label(way).text);
    for (size_t row = 0; row < all->alignment_count; row++) {
        const double ratio = study_ratio(all, &all->results[row][column]);
        fprintf(page,
                "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"%.1f\"><title>%s at %" PRIu64
                ": %s</title></circle>\n",
                chart_x(all, row), chart_y(ratio, top), 1.5 + 0.8 * thickness,
                format_label(way).text, all->alignments[row], format_ratio(ratio).text);
    }
    fputs("</g>\n", page);
}

static void write_chart(const study *all, FILE *page)
{
    double most = 1;
    for (size_t row = 0; row < all->alignment_count; row++)
        for (size_t column = 0; column < all->allocator_count; column++)
            most = fmax(most, study_ratio(all, &all->results[row][column]));
    fprintf(page,
            "<h2>Overhead against alignment</h2>\n"
            "<p>Peak reserved bytes over peak live bytes, on a logarithmic scale.</p>\n"
            "<svg viewBox=\"0 0 920 %d\" role=\"img\" aria-label=\"Overhead against alignment\">\n",
            TOP + HEIGHT + 48);
    const double top = write_scale(page, most);
    for (size_t row = 0; row < all->alignment_count; row++)
        fprintf(page, "<text x=\"%.1f\" y=\"%d\" text-anchor=\"middle\">%" PRIu64 "</text>\n",
                chart_x(all, row), TOP + HEIGHT + 22, all->alignments[row]);
    fprintf(page, "<text x=\"%d\" y=\"%d\" text-anchor=\"middle\">alignment in bytes</text>\n",
            LEFT + WIDTH / 2, TOP + HEIGHT + 42);
    for (size_t column = 0; column < all->allocator_count; column++)
        write_series(all, column, top, page);
    fputs("</svg>\n<dl>\n", page);
    for (size_t column = 0; column < all->allocator_count; column++)
        fprintf(page, "<dt>%s</dt><dd>%s</dd>\n", format_label(all->allocators[column]).text,
                all->allocators[column]->description);
    fputs("</dl>\n", page);
}

/* ---- The page ------------------------------------------------------------------------------- */

/* At the alignment of the advice, and at the smallest too if padding makes the two differ.
 * A plan is drawn below, if it is among the allocators. */
static bool write_maps(const study *all, FILE *page)
{
    fputs(
        "<h2>Offset over time</h2>\n<p>Where each block lies: "
        "<i style=\"background:#3b8bc2\"></i> live bytes, "
        "<i style=\"background:#f0b650\"></i> padding, <i></i> holes. "
        "The dashed line is the peak of the live bytes. Point at a large block for its name.</p>\n",
        page);
    const size_t focus = study_focus(all);
    const uint64_t least = all->results[0][0].parts[PART_PADDING];
    if (all->results[focus][0].parts[PART_PADDING] > least + all->calls.peak_live / 20 &&
        !study_write_map(all, &allocator_range, all->alignments[0], page))
        return false;
    return study_write_map(all, &allocator_range, all->alignments[focus], page) &&
           (study_column(all, &allocator_plan) == all->allocator_count ||
            study_write_map(all, &allocator_plan, all->alignments[focus], page));
}

static void write_table(const study *all, FILE *page)
{
    fputs("<h2>Where the bytes go</h2>\n<p>Reserved bytes are the peak live bytes, padding, "
          "fragmentation and idle space, as split when the rounded blocks take the most. "
          "Metadata is host memory, and comes on top.</p>\n<div class=\"wide\"><table>\n"
          "<thead><tr><th>allocator<th>alignment<th>reserved<th>&#215; live",
          page);
    for (part each = PART_PADDING; each < PARTS; each++)
        fprintf(page, "<th>%s", part_names[each]);
    fprintf(page, "<th>driver calls%s\n", all->repeat > 1 ? "<th>share of the last run" : "");
    for (size_t row = 0; row < all->alignment_count; row++) {
        fputs("<tbody>\n", page);
        for (size_t column = 0; column < all->allocator_count; column++) {
            const replay_result *const result = &all->results[row][column];
            fprintf(page, "<tr><td>%s<td>%" PRIu64 "<td>%s<td>%s", format_label(result->way).text,
                    result->alignment, format_bytes(result->peak_reserved).text,
                    format_ratio(study_ratio(all, result)).text);
            for (part each = PART_PADDING; each < PARTS; each++)
                fprintf(page, "<td>%s", format_bytes(result->parts[each]).text);
            fprintf(page, "<td>%s\n", format_calls(result).text);
            if (all->repeat > 1)
                fprintf(page, "<td>%s\n", format_share(all, result).text);
        }
    }
    fputs("</table></div>\n", page);
}

static bool write_page(const study *all, FILE *page)
{
    fprintf(page, "%s<title>Memory overhead: ", head);
    html_text(page, all->name);
    fputs("</title>\n<h1>Memory overhead: ", page);
    html_text(page, all->name);
    fprintf(page, "</h1>\n<p>%s allocations, with at most %s bytes live.",
            format_count(all->calls.allocations).text, format_count(all->calls.peak_live).text);
    if (all->repeat > 1)
        fprintf(page, " The workload runs %s times.", format_count(all->repeat).text);
    if (all->strictest > all->alignments[0])
        fprintf(page, " Blocks keep their own alignment, up to %" PRIu64 ", where that is larger.",
                all->strictest);
    fprintf(page, "</p>\n<p class=\"advice\">%s</p>\n", all->advice);
    if (all->calls.allocations > 0) {
        write_chart(all, page);
        if (!write_maps(all, page))
            return false;
        write_table(all, page);
    }
    fputs("</html>\n", page);
    return true;
}

bool study_write_page(const study *all, const char *path)
{
    /* The page is made in memory, so that a failure on the way leaves an older file alone. */
    char *text = NULL;
    size_t size = 0;
    FILE *const memory = open_memstream(&text, &size);
    if (!memory)
        return clp_fail(false, "out of memory for the page");
    bool done = write_page(all, memory);
    if ((ferror(memory) | fclose(memory)) != 0)
        done = clp_fail(false, "out of memory for the page");
    if (done) {
        FILE *const file = fopen(path, "w");
        const bool written = file && fwrite(text, 1, size, file) == size;
        if ((file && fclose(file) != 0) || !written)
            done = clp_fail(false, "cannot write %s: %s", path, strerror(errno));
    }
    free(text);
    return done;
}
