/* clpool overhead: reads the options, runs each replay, and hands the results to a printer. */
#include "cli/cli.h"
#include "cli/overhead/progress.h"
#include "cli/overhead/study.h"
#include "cli/overhead/workload.h"

#include <getopt.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "Usage: clpool overhead [TRACE.csv | --workload MIX | --sizes LIST] [OPTION]...\n"
    "Shows the memory that a workload needs at each alignment, for each way of allocating.\n"
    "It needs no OpenCL device, and none of that memory.\n\n"
    "  TRACE.csv           rows of id,lower,upper,size[,alignment], or an RMM log; - is standard "
    "input\n"
    "  --workload MIX      small (4 to 44 bytes; the default) or wide (256 B to 256 KiB)\n"
    "  --count N           how many allocations the mix makes; default 100000\n"
    "  --sizes LIST        blocks live at once, each SIZE or SIZExCOUNT: 676,12x1000,4MiB\n\n"
    "  --align LIST        powers of two; default 1,2,4 and so on to 4096\n"
    "  --allocator LIST    of range,buffer,svm,plan and the models jemalloc,driver,bins\n"
    "  --plan              add plan, which the default list leaves out since it takes longer\n"
    "  --chunk-size SIZE   the pools' chunk_size\n"
    "  --repeat N          run the workload N times in a row on the same allocator\n"
    "  --ignore-alignment  leave out the trace's alignment column\n\n"
    "  --json, --csv       print that instead of the table\n"
    "  --html FILE         also write a page with a chart and a map of offset over time\n\n"
    "To record a trace, set CLPOOL_RECORD=TRACE.csv, or use 'clpool run --record'.\n";

enum { DEFAULT_COUNT = 100000, DEFAULT_ALIGNMENTS = 2 * 4096 - 1, MAX_REPEAT = 1000000 };

static const allocator *const allocators[STUDY_MAX_ALLOCATORS] = {
    &allocator_range,    &allocator_buffer, &allocator_svm,  &allocator_plan,
    &allocator_jemalloc, &allocator_driver, &allocator_bins,
};

typedef struct request {
    const char *path, *mix, *sizes, *html;
    size_t sources; /* how many of the first three were given */
    const char *count;
    uint64_t alignments; /* all of them, ORed */
    uint32_t allocators; /* a bit for each */
    uint64_t chunk_size, repeat;
    bool json, csv, plan, ignore_alignment;
} request;

static bool read_alignments(const char *list, uint64_t *alignments)
{
    while (list) {
        uint64_t bytes = 0;
        if (!text_to_bytes(workload_take_item(&list), "--align", &bytes))
            return false;
        if (!clp_is_power_of_two(bytes) || bytes > UINT64_C(1) << STUDY_ALIGNMENT_BITS)
            return clp_fail(false, "--align %" PRIu64 " is not a power of two up to 2^%d", bytes,
                            STUDY_ALIGNMENT_BITS);
        *alignments |= bytes;
    }
    return true;
}

static bool read_allocators(const char *list, uint32_t *chosen)
{
    while (list) {
        const text_span name = workload_take_item(&list);
        size_t i = 0;
        while (i < CLP_COUNT(allocators) && !text_is(name, allocators[i]->name))
            i++;
        if (i == CLP_COUNT(allocators))
            return clp_fail(false, "unknown allocator '%.*s'; see 'clpool overhead --help'",
                            text_excerpt(name), name.begin);
        *chosen |= 1U << i;
    }
    return true;
}

static bool read_option(request *asked, int option, const char *value)
{
    switch (option) {
    case 'a':
        return read_alignments(value, &asked->alignments);
    case 'A':
        return read_allocators(value, &asked->allocators);
    case 'k':
        return text_to_bytes(text_whole(value), "--chunk-size", &asked->chunk_size) &&
               (asked->chunk_size <= clp_min(TRACE_MAX_SIZE, SIZE_MAX) ||
                clp_fail(false, "--chunk-size %s is too large", value));
    case 'r':
        return text_to_number(text_whole(value), "--repeat", &asked->repeat) &&
               ((asked->repeat >= 1 && asked->repeat <= MAX_REPEAT) ||
                clp_fail(false, "--repeat %s is not from 1 to %d", value, MAX_REPEAT));
    case 'w':
    case 's':
        *(option == 'w' ? &asked->mix : &asked->sizes) = value;
        asked->sources++;
        break;
    case 'n':
        asked->count = value;
        break;
    case 'H':
        asked->html = value;
        break;
    case 'd':
        cli_note_no_device("overhead");
        break;
    default:
        asked->json |= option == 'j';
        asked->plan |= option == 'p';
        asked->csv |= option == 'c';
        asked->ignore_alignment |= option == 'i';
    }
    return true;
}

static bool check_request(const request *asked)
{
    if (asked->sources > 1)
        return clp_fail(false, "give one workload: a trace, --workload, or --sizes with commas");
    if (asked->count && (asked->path || asked->sizes))
        return clp_fail(false, "--count goes with --workload; in --sizes, write SIZExCOUNT");
    if (asked->json && asked->csv)
        return clp_fail(false, "give --json or --csv, not both");
    /* As in `clpool overhead --html trace.csv`, where the page's name was forgotten. */
    const char *const suffix = asked->html ? strrchr(asked->html, '.') : NULL;
    if ((suffix && !strcasecmp(suffix, ".csv")) ||
        (asked->html && asked->path && cli_same_file(asked->html, asked->path)))
        return clp_fail(false, "--html %s would overwrite a trace; name the page, as in page.html",
                        asked->html);
    return true;
}

static bool load(study *all, const request *asked)
{
    if (asked->path) {
        all->name = strcmp(asked->path, "-") != 0 ? asked->path : "standard input";
        return workload_from_file(&all->workload, asked->path);
    }
    if (asked->sizes) {
        all->name = asked->sizes;
        return workload_from_sizes(&all->workload, asked->sizes);
    }
    const char *const mix = asked->mix ? asked->mix : "small";
    all->name = !strcmp(mix, "small") ? "small mix" : "wide mix";
    uint64_t count = DEFAULT_COUNT;
    return (!asked->count || text_to_number(text_whole(asked->count), "--count", &count)) &&
           workload_from_mix(&all->workload, mix, count);
}

static bool prepare(study *all, const request *asked)
{
    for (uint64_t left = asked->alignments ? asked->alignments : DEFAULT_ALIGNMENTS; left;
         left &= left - 1)
        all->alignments[all->alignment_count++] = left & -left;
    for (size_t i = 0; i < CLP_COUNT(allocators); i++)
        if (asked->allocators >> i & 1 ||
            (allocators[i] == &allocator_plan ? asked->plan : !asked->allocators))
            all->allocators[all->allocator_count++] = allocators[i];
    for (size_t i = 0; i < all->workload.count; i++) {
        trace_block *const block = &all->workload.blocks[i];
        if (asked->ignore_alignment)
            block->alignment = 1;
        all->strictest = clp_max(all->strictest, block->alignment);
    }
    return schedule_make(&all->calls, &all->workload);
}

static bool measure(study *all)
{
    /* A simulated pool would record like any other, perhaps over the very trace it replays. */
    unsetenv("CLPOOL_RECORD");
    const size_t count = all->alignment_count * all->allocator_count;
    for (size_t i = 0; i < count; i++) {
        const size_t row = i / all->allocator_count, column = i % all->allocator_count;
        replay job = study_replay(all, all->allocators[column], all->alignments[row]);
        job.index = i;
        job.count = count;
        if (!replay_run(&job, &all->results[row][column]))
            return false;
    }
    return study_advise(all);
}

static int run(study *all, const request *asked)
{
    const bool done = check_request(asked) && load(all, asked) && prepare(all, asked) &&
                      measure(all) && (!asked->html || study_write_page(all, asked->html));
    progress_clear();
    if (!done)
        return cli_error("%s", clp_last_error());
    if (asked->json)
        return study_print_json(all);
    (asked->csv ? study_print_csv : study_print_table)(all);
    return CLI_OK;
}

int cli_overhead(int argc, char **argv)
{
    static const struct option options[] = {
        {"workload", required_argument, NULL, 'w'},
        {"count", required_argument, NULL, 'n'},
        {"sizes", required_argument, NULL, 's'},
        {"align", required_argument, NULL, 'a'},
        {"allocator", required_argument, NULL, 'A'},
        {"chunk-size", required_argument, NULL, 'k'},
        {"plan", no_argument, NULL, 'p'},
        {"repeat", required_argument, NULL, 'r'},
        {"ignore-alignment", no_argument, NULL, 'i'},
        {"json", no_argument, NULL, 'j'},
        {"csv", no_argument, NULL, 'c'},
        {"html", required_argument, NULL, 'H'},
        {"device", required_argument, NULL, 'd'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    request asked = {.repeat = 1};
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
    asked.path = argv[optind];
    asked.sources += (size_t)(argc - optind);

    study all = {.chunk_size = asked.chunk_size, .repeat = asked.repeat};
    const int status = run(&all, &asked);
    schedule_free(&all.calls);
    trace_free(&all.workload);
    return status;
}
