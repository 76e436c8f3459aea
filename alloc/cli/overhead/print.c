/* The results as a table, as CSV and as JSON. */
#include "cli/cli.h"
#include "cli/overhead/study.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

short_text format_bytes(uint64_t bytes)
{
    short_text out;
    if (bytes < 10000) {
        snprintf(out.text, sizeof out.text, "%" PRIu64 " B", bytes);
        return out;
    }
    const char *prefix = "KMGTPE";
    double value = (double)bytes / 1024;
    for (; value >= 1023.95; prefix++)
        value /= 1024;
    snprintf(out.text, sizeof out.text, "%.*f %ciB", value < 100 ? 2 : 1, value, *prefix);
    return out;
}

short_text format_count(uint64_t count)
{
    char digits[24];
    const int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
    short_text out = {0};
    char *next = out.text;
    for (int i = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            *next++ = ',';
        *next++ = digits[i];
    }
    return out;
}

short_text format_ratio(double ratio)
{
    short_text out;
    snprintf(out.text, sizeof out.text, "%.*f", (ratio < 10) + (ratio < 100) + (ratio < 1000),
             ratio);
    return out;
}

short_text format_label(const allocator *way)
{
    short_text out;
    snprintf(out.text, sizeof out.text, "%s%s", way->name, way->is_model ? " (model)" : "");
    return out;
}

short_text format_calls(const replay_result *result)
{
    return result->driver_allocations ? format_count(result->driver_allocations)
                                      : (short_text){"-"};
}

short_text format_share(const study *all, const replay_result *result)
{
    short_text out = {"-"};
    if (result->driver_allocations)
        snprintf(out.text, sizeof out.text, "%.2f%%", 100 * study_driver_share(all, result));
    return out;
}

/* ---- The table ------------------------------------------------------------------------------ */

static void print_heading(const study *all)
{
    for (const char *c = all->name; *c; c++)
        putchar(iscntrl((unsigned char)*c) ? '?' : *c);
    printf(": %s allocations, at most %s bytes live\n", format_count(all->calls.allocations).text,
           format_count(all->calls.peak_live).text);
    if (all->repeat > 1)
        printf("It runs %s times. 'last run' is the share of that run's allocations that reach the "
               "driver.\n",
               format_count(all->repeat).text);
    if (all->strictest > all->alignments[0])
        printf("Blocks keep their own alignment, up to %" PRIu64 ", where that is larger.\n",
               all->strictest);
    putchar('\n');
    for (size_t i = 0; i < all->allocator_count; i++)
        printf("%-18s%s\n", format_label(all->allocators[i]).text, all->allocators[i]->description);
}

static void print_details(const study *all)
{
    printf("\n%-16s %9s %11s %8s", "allocator", "alignment", "reserved", "x live");
    for (part each = PART_PADDING; each < PARTS; each++)
        printf(" %*s", each == PART_FRAGMENTATION ? 13 : 10, part_names[each]);
    printf(" %12s%s\n", "driver calls", all->repeat > 1 ? "  last run" : "");
    for (size_t row = 0; row < all->alignment_count; row++) {
        if (row > 0 && all->allocator_count > 1)
            putchar('\n');
        for (size_t column = 0; column < all->allocator_count; column++) {
            const replay_result *const result = &all->results[row][column];
            printf("%-16s %9" PRIu64 " %11s %8s", format_label(result->way).text, result->alignment,
                   format_bytes(result->peak_reserved).text,
                   format_ratio(study_ratio(all, result)).text);
            for (part each = PART_PADDING; each < PARTS; each++)
                printf(" %*s", each == PART_FRAGMENTATION ? 13 : 10,
                       format_bytes(result->parts[each]).text);
            printf(" %12s", format_calls(result).text);
            if (all->repeat > 1)
                printf(" %9s", format_share(all, result).text);
            putchar('\n');
        }
    }
}

static int summary_width(const allocator *way)
{
    return (int)clp_max(strlen(format_label(way).text), 8);
}

static void print_summary(const study *all)
{
    printf("\nPeak reserved bytes over peak live bytes:\n\nalignment");
    for (size_t column = 0; column < all->allocator_count; column++)
        printf("  %*s", summary_width(all->allocators[column]),
               format_label(all->allocators[column]).text);
    for (size_t row = 0; row < all->alignment_count; row++) {
        printf("\n%9" PRIu64, all->alignments[row]);
        for (size_t column = 0; column < all->allocator_count; column++)
            printf("  %*s", summary_width(all->allocators[column]),
                   format_ratio(study_ratio(all, &all->results[row][column])).text);
    }
    putchar('\n');
}

void study_print_table(const study *all)
{
    if (all->calls.allocations == 0) {
        puts(all->advice);
        return;
    }
    print_heading(all);
    print_details(all);
    if (all->alignment_count > 1 && all->allocator_count > 1)
        print_summary(all);
    printf("\n%s\n", all->advice);
}

/* ---- CSV and JSON --------------------------------------------------------------------------- */

/* A spreadsheet takes a cell for a formula by its first character, quoted or not. */
void csv_text(const char *text, bool always_quoted)
{
    const char *const start = text + strspn(text, " ");
    const bool is_number = start[0] && start[1] && !start[1 + strspn(start + 1, "0123456789.")];
    const bool is_formula = *start && strchr(is_number ? "=@\t\r\n" : "=+-@\t\r\n", *start);
    const bool quoted = always_quoted || is_formula || strpbrk(text, ",;\"\t\r\n");
    fputs(is_formula ? "\"'" : quoted ? "\"" : "", stdout);
    for (; *text; text++) {
        if (*text == '"')
            putchar('"');
        putchar(*text);
    }
    if (quoted)
        putchar('"');
}

void study_print_csv(const study *all)
{
    printf("workload,allocator,model,alignment,peak_live,peak_reserved,ratio");
    for (part each = PART_PADDING; each < PARTS; each++)
        printf(",%s", part_names[each]);
    printf(",driver_allocations%s\n", all->repeat > 1 ? ",last_run_driver_share" : "");
    for (size_t row = 0; row < all->alignment_count; row++) {
        for (size_t column = 0; column < all->allocator_count; column++) {
            const replay_result *const result = &all->results[row][column];
            csv_text(all->name, true);
            printf(",%s,%s,%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%.6f", result->way->name,
                   result->way->is_model ? "true" : "false", result->alignment,
                   all->calls.peak_live, result->peak_reserved, study_ratio(all, result));
            for (part each = PART_PADDING; each < PARTS; each++)
                printf(",%" PRIu64, result->parts[each]);
            printf(",%" PRIu64, result->driver_allocations);
            if (all->repeat > 1)
                printf(",%.6f", study_driver_share(all, result));
            putchar('\n');
        }
    }
}

static json_t *result_json(const study *all, const replay_result *result)
{
    const uint64_t *const parts = result->parts;
    return json_pack("{ss sb sI sI sf sI sI sI sI sI sf}", "allocator", result->way->name, "model",
                     result->way->is_model, "alignment", (json_int_t)result->alignment,
                     "peak_reserved", (json_int_t)result->peak_reserved, "ratio",
                     study_ratio(all, result), "padding", (json_int_t)parts[PART_PADDING],
                     "fragmentation", (json_int_t)parts[PART_FRAGMENTATION], "idle",
                     (json_int_t)parts[PART_IDLE], "metadata", (json_int_t)parts[PART_METADATA],
                     "driver_allocations", (json_int_t)result->driver_allocations,
                     "last_run_driver_share", study_driver_share(all, result));
}

int study_print_json(const study *all)
{
    json_t *const results = json_array();
    for (size_t row = 0; row < all->alignment_count; row++) {
        for (size_t column = 0; column < all->allocator_count; column++) {
            if (json_array_append_new(results, result_json(all, &all->results[row][column])) != 0) {
                json_decref(results);
                return cli_print_json(NULL);
            }
        }
    }
    return cli_print_json(json_pack(
        "{so sI sI sI so ss}", "workload", cli_json_text(all->name), "repeat",
        (json_int_t)all->repeat, "allocations", (json_int_t)all->calls.allocations, "peak_live",
        (json_int_t)all->calls.peak_live, "results", results, "advice", all->advice));
}
