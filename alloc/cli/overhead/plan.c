/* clpool plan: prints a trace again, with an offset for each block. */
#include "cli/cli.h"
#include "cli/overhead/study.h"
#include "cli/overhead/workload.h"

#include <clpool/plan.h>

#include <getopt.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "Usage: clpool plan TRACE.csv [--align N] [--effort N]\n"
    "Gives each object of a trace an offset in one block, so that objects which live at the same\n"
    "time never overlap. Prints the trace as CSV with an offset column, and the size of the block\n"
    "on standard error.\n\n"
    "  TRACE.csv   rows of id,lower,upper,size[,alignment], or an RMM log; - is standard input\n"
    "  --align N   a power of two that every offset is a multiple of; default 1\n"
    "  --effort N  how long to search, from 0 (the default) to 9\n";

typedef struct request {
    uint64_t alignment, effort;
} request;

static bool read_option(request *asked, int option, const char *value)
{
    if (option == 'a')
        return text_to_bytes(text_whole(value), "--align", &asked->alignment) &&
               ((clp_is_power_of_two(asked->alignment) &&
                 asked->alignment <= TRACE_MAX_ALIGNMENT) ||
                clp_fail(false, "--align %s is not a power of two up to 2^30", value));
    if (option == 'e')
        return text_to_number(text_whole(value), "--effort", &asked->effort) &&
               (asked->effort <= 9 || clp_fail(false, "--effort %s is not from 0 to 9", value));
    cli_note_no_device("plan");
    return true;
}

/* The headings or cells at `text`, but for the id and an earlier plan's offset. */
static void print_other_columns(const trace *workload, const char *text)
{
    const char *heading = workload->text;
    for (size_t i = 0; i < workload->texts; i++) {
        if (i != workload->id_text && strcasecmp(heading, "offset") != 0) {
            putchar(',');
            csv_text(text, false);
        }
        heading += strlen(heading) + 1;
        text += strlen(text) + 1;
    }
}

static void print_plan(const trace *workload, const clp_plan_object *objects)
{
    printf("id,lower,upper,size%s", workload->has_alignment ? ",alignment" : "");
    print_other_columns(workload, workload->text);
    puts(",offset");
    for (size_t i = 0; i < workload->count; i++) {
        const trace_block *const block = &workload->blocks[i];
        csv_text(trace_name(workload, block), false);
        printf(",%s,%s,%" PRIu64, trace_time(workload, block->lower).text,
               trace_time(workload, block->upper).text, block->size);
        if (workload->has_alignment)
            printf(",%" PRIu32, block->alignment);
        print_other_columns(workload, workload->text + block->text);
        printf(",%" PRIu64 "\n", objects[i].offset);
    }
}

static bool plan(const trace *workload, const request *asked)
{
    clp_plan_object *const objects = calloc(workload->count + 1, sizeof *objects);
    if (!objects)
        return clp_fail(false, "out of memory for the plan");
    for (size_t i = 0; i < workload->count; i++) {
        const trace_block *const block = &workload->blocks[i];
        objects[i] = (clp_plan_object){.size = block->size,
                                       .align = clp_max(block->alignment, asked->alignment),
                                       .lower = block->lower,
                                       .upper = block->upper};
    }
    schedule calls;
    const bool scheduled = schedule_make(&calls, workload);
    const uint64_t live = calls.peak_live;
    schedule_free(&calls);
    uint64_t size = 0;
    const bool planned = scheduled && clp_plan(objects, workload->count, (unsigned)asked->effort,
                                               &size) == CLP_SUCCESS;
    if (planned) {
        print_plan(workload, objects);
        fflush(stdout);
        fprintf(stderr, "total %" PRIu64 " bytes, %s times the peak of %" PRIu64 " live bytes\n",
                size, format_ratio(live ? (double)size / (double)live : 1).text, live);
    }
    free(objects);
    return planned;
}

int cli_plan(int argc, char **argv)
{
    static const struct option options[] = {
        {"align", required_argument, NULL, 'a'},
        {"effort", required_argument, NULL, 'e'},
        {"device", required_argument, NULL, 'd'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    request asked = {.alignment = 1};
    for (int option; (option = getopt_long(argc, argv, ":h", options, NULL)) != -1;) {
        if (option == 'h') {
            fputs(usage, stdout);
            return CLI_OK;
        }
        if (option == '?' || option == ':')
            return cli_bad_option(option, argv);
        if (!read_option(&asked, option, optarg))
            return cli_error("%s", clp_last_error());
    }
    if (argc - optind != 1)
        return cli_error("give one trace; see 'clpool plan --help'");
    trace workload = {.lossless = true};
    const bool done = workload_from_file(&workload, argv[optind]) && plan(&workload, &asked);
    trace_free(&workload);
    return done ? CLI_OK : cli_error("%s", clp_last_error());
}
