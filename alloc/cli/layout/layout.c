/* clpool layout */
#include "cli/cli.h"
#include "memory.h"
#include "pair.h"

#include <stdio.h>
#include <string.h>

static const char usage[] =
    "Usage: clpool layout [OPTION]... KERNEL.cl [HOST.h]\n"
    "Shows each struct of a kernel with its holes, and what each layout would save. With a C or\n"
    "C++ file, compares the structs that have the same name in both. Needs no "
    "device.\n\n" SHARED_USAGE
    "  --host-target TRIPLE      lay the host's structs out for another machine, such as i386 or\n"
    "                            x86_64-pc-windows-msvc (for short, windows)\n"
    "  --struct NAME             only this struct; may be qualified, and repeated\n"
    "  --struct KERNEL=HOST      pair two structs whose names differ\n"
    "  --ignore NAME[.FIELD]     accept a difference, as a comment 'clpool: ignore' does\n"
    "  --json                    print JSON\n\n"
    "For kernels that a program keeps in strings, see 'clpool run --save-kernels'.\n"
    "Exit status: 0 the two sides agree, 1 they differ, 2 an error.\n";

typedef struct job {
    source_options options;
    word_list wanted, ignored;
    bool json;
    source *device, *host;
} job;

static const char *full_triple(const char *target)
{
    if (!strcasecmp(target, "windows") || !strcasecmp(target, "win64"))
        return "x86_64-pc-windows-msvc";
    if (!strcasecmp(target, "win32"))
        return "i686-pc-windows-msvc";
    return strchr(target, '-') ? target : text("%s-linux-gnu", target);
}

/* Adds the report to `rows`, or draws it if that is NULL. */
static void show(report *r, json_t *rows)
{
    for (int kind = 0; kind < LAYOUT_KINDS; kind++)
        r->layouts[kind] = table_create(r->device, &(table_request){.kind = (clp_layout_kind)kind});
    if (rows)
        json_array_append_new(rows, report_json(r));
    else
        report_draw(r);
    for (int kind = 0; kind < LAYOUT_KINDS; kind++)
        clp_layout_destroy(r->layouts[kind].layout);
}

static int count_compared(const int counts[VERDICTS])
{
    return counts[VERDICT_AGREE] + counts[VERDICT_MISMATCH] + counts[VERDICT_HARMLESS];
}

static int print_summary(const job *j, json_t *rows, const int counts[VERDICTS])
{
    const int compared = count_compared(counts);
    const int others = counts[VERDICT_NONE] + counts[VERDICT_UNPAIRED] + counts[VERDICT_SKIPPED];
    if (rows)
        return cli_print_json(json_pack("{sO s{si si si si si}}", "structs", rows, "summary",
                                        "compared", compared, "differing", counts[VERDICT_MISMATCH],
                                        "harmless", counts[VERDICT_HARMLESS], "not_compared",
                                        others, "without_partner", counts[VERDICT_UNPAIRED]));
    if (j->host)
        printf("\n%d compared (%d differing, %d harmlessly different), %d not compared (%d in need "
               "of a partner)\n",
               compared, counts[VERDICT_MISMATCH], counts[VERDICT_HARMLESS], others,
               counts[VERDICT_UNPAIRED]);
    else if (others > 0)
        printf("\n0 compared, %d not compared, since there is no host file\n", others);
    return CLI_OK;
}

static int show_all(const job *j, pair *pairs, json_t *rows)
{
    const char *const kernel = j->device->files[0].Filename;
    int counts[VERDICTS] = {0}, status = CLI_OK;
    bool is_first = true;
    for (pair *p = pairs; p; p = p->next) {
        counts[p->problem ? VERDICT_SKIPPED : p->report.verdict]++;
        if (p->problem) {
            cli_error("%s%s", p->report.crosses ? "" : "note: ", p->problem);
            status = p->report.crosses ? CLI_ERROR : status;
            continue;
        }
        fputs(is_first || rows ? "" : "\n", stdout);
        show(&p->report, rows);
        is_first = false;
    }
    if (status == CLI_ERROR)
        return CLI_ERROR;
    source_note_errors(j->device, "but no struct that crosses depends on them");
    if (j->host)
        source_note_errors(j->host, "but no struct that is compared depends on them");

    /* Most likely the wrong file was given, and that must not pass for agreement. */
    const bool is_empty = !pairs && !j->device->has_kernels;
    if (j->host && count_compared(counts) == 0 &&
        (counts[VERDICT_UNPAIRED] > 0 || (is_empty && j->host->names))) {
        cli_error(
            "nothing was compared, since structs are paired by name: %s has %s, and %s has %s",
            kernel, names_list(j->device), j->host->files[0].Filename, names_list(j->host));
        status = CLI_FINDING;
    } else if (!pairs) {
        cli_error("note: %s declares no struct", kernel);
    }
    if (print_summary(j, rows, counts) == CLI_ERROR)
        return CLI_ERROR;
    return counts[VERDICT_MISMATCH] > 0 ? CLI_FINDING : status;
}

static int judge(const job *j)
{
    for (size_t i = 0; i < j->ignored.count; i++) {
        const char *const option = j->ignored.words[i];
        const bool on_device = accept_option(j->device, option);
        if (!(j->host && accept_option(j->host, option)) && !on_device)
            return cli_error("--ignore: neither side has the %s %s",
                             strchr(option, '.') ? "field" : "struct", option);
    }
    pair *pairs = NULL;
    if (!pairs_find(j->device, j->host, &j->wanted, &pairs))
        return CLI_ERROR;
    pairs_judge(pairs, j->device, j->host);
    json_t *const rows = j->json ? json_array() : NULL;
    const int status = show_all(j, pairs, rows);
    json_decref(rows);
    return status;
}

static int run(job *j, const char *kernel_path, const char *host_path)
{
    const struct CXUnsavedFile *const kernel = source_load(kernel_path);
    const struct CXUnsavedFile *const host = kernel && host_path ? source_load(host_path) : NULL;
    if (!kernel || (host_path && !host))
        return CLI_ERROR;
    j->options.one_file = host && cli_same_file(kernel_path, host_path);
    j->host = host ? source_open(host, false, &j->options) : NULL;
    j->device = source_open(kernel, true, &j->options);
    const int status =
        source_report(j->device) && (!j->host || source_report(j->host)) ? judge(j) : CLI_ERROR;
    if (host && matches(host_path, "*.cl") && !matches(kernel_path, "*.cl"))
        cli_error("note: the files seem swapped; the kernel's comes first, and the host's second");
    source_close(j->device);
    source_close(j->host);
    return status;
}

int cli_layout(int argc, char **argv)
{
    static const struct option options[] = {
        {"host-target", required_argument, NULL, 't'},
        {"struct", required_argument, NULL, 's'},
        {"ignore", required_argument, NULL, 'i'},
        {"json", no_argument, NULL, 'j'},
        SHARED_OPTIONS,
        {0},
    };
    job j = {0};
    bool pairs_names = false;
    for (int option; (option = getopt_long(argc, argv, SHORT_OPTIONS, options, NULL)) != -1;) {
        if (option == 't')
            j.options.host_target = full_triple(optarg);
        else if (option == 's' || option == 'i')
            word_list_add(option == 's' ? &j.wanted : &j.ignored, optarg);
        else if (option == 'j')
            j.json = true;
        else
            options_take(&j.options, option, argv, usage);
        pairs_names |= option == 's' && strchr(optarg, '=');
    }
    const int files = argc - optind;
    if (files < 1 || files > 2)
        return cli_error(
            "give a kernel file, and at most one host file; see 'clpool layout --help'");
    if (files == 1 && (j.options.host_target || pairs_names))
        return cli_error("%s needs a host file; a shared header can be given twice",
                         pairs_names ? "--struct KERNEL=HOST" : "--host-target");
    return run(&j, argv[optind], argv[optind + 1]);
}
