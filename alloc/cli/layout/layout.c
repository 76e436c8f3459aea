/* clpool layout */
#include "cli/cli.h"
#include "memory.h"
#include "report.h"
#include "source.h"

#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static const char usage[] =
    "Usage: clpool layout [OPTION]... KERNEL.cl [HOST.h]\n"
    "Shows each struct of a kernel with its holes, and what each layout would save. With a C or\n"
    "C++ file, compares the structs that have the same name in both. Needs no device.\n\n"
    "  -I FOLDER             look there for headers\n"
    "  -D NAME[=VALUE]       define a macro\n"
    "  --host-target TRIPLE  lay the host's structs out for another machine, such as i386 or\n"
    "                        x86_64-pc-windows-msvc (for short, windows)\n"
    "  --struct NAME         only this struct\n"
    "  --json                print JSON\n\n"
    "Exit status: 0 the two sides agree, 1 they differ, 2 an error.\n";

typedef struct job {
    source_options options;
    const char *only;
    json_t *rows; /* NULL for text */
    source *device, *host;
    unsigned shown, paired, differing, unreadable;
} job;

static const char *full_triple(const char *target)
{
    if (!strcasecmp(target, "windows") || !strcasecmp(target, "win64"))
        return "x86_64-pc-windows-msvc";
    if (!strcasecmp(target, "win32"))
        return "i686-pc-windows-msvc";
    return strchr(target, '-') ? target : text("%s-linux-gnu", target);
}

/* ---- One struct ---- */

static warning **add_warning(warning **end, const char *side, const char *field,
                             const char *message)
{
    *end = lasting(1, sizeof **end);
    **end = (warning){side, field, message, NULL};
    return &(*end)->next;
}

static void collect_warnings(report *r)
{
    warning **end = &r->warnings;
    if (r->device->ignoring_pragma)
        end = add_warning(end, "device", NULL,
                          text("some OpenCL compilers ignore #pragma pack, and make it %" PRIu64
                               " bytes, not %" PRIu64 "; 'clpool generate --layout packed' reads "
                               "the packed bytes with any compiler",
                               r->device->ignoring_pragma->root.element_size,
                               r->device->root.element_size));
    else if (r->host && r->host->ignoring_pragma && r->difference)
        end =
            add_warning(end, "host", NULL,
                        "it is under #pragma pack; adding that to the kernel is no sure fix, since "
                        "some OpenCL compilers ignore it");
    for (const member *m = &r->device->root; m; m = m->next)
        if (m->warning)
            end = add_warning(end, "device", *m->path ? m->path : NULL, m->warning);
    for (const member *m = r->host ? &r->host->root : NULL; m; m = m->next) {
        const warning *said = r->warnings;
        while (said && m->warning && strcmp(said->text, m->warning) != 0)
            said = said->next;
        if (m->warning && !said)
            end = add_warning(end, "host", *m->path ? m->path : NULL, m->warning);
    }
}

static const record *read_or_explain(job *j, const source *s, const struct_name *name)
{
    const char *problem = NULL;
    const record *const r = record_read(s, name, &problem);
    if (!r) {
        cli_error("cannot lay out %s of %s: %s", name->name, s->files[0].Filename, problem);
        j->unreadable++;
    }
    return r;
}

static void show(job *j, const struct_name *on_device, const struct_name *on_host)
{
    report r = {.device = read_or_explain(j, j->device, on_device)};
    r.host = on_host && r.device ? read_or_explain(j, j->host, on_host) : NULL;
    if (!r.device || (on_host && !r.host))
        return;
    r.difference = r.host ? records_compare(r.device, r.host) : NULL;
    collect_warnings(&r);
    for (int kind = 0; kind < LAYOUT_KINDS; kind++)
        r.layouts[kind] = table_create(r.device, &(table_request){.kind = (clp_layout_kind)kind});
    if (j->rows) {
        json_array_append_new(j->rows, report_json(&r));
    } else {
        fputs(j->shown ? "\n" : "", stdout);
        report_draw(&r, j->host != NULL);
    }
    for (int kind = 0; kind < LAYOUT_KINDS; kind++)
        clp_layout_destroy(r.layouts[kind].layout);
    j->shown++;
    j->paired += r.host != NULL;
    j->differing += r.difference != NULL;
}

/* ---- Pairing ---- */

/* That name of the struct that `first` is the first name of, or NULL. Of a tag and a typedef that
 * are spelled alike it is the typedef, which may carry an attribute. */
static const struct_name *alias(const struct_name *first, const char *name)
{
    const struct_name *found = NULL;
    for (const struct_name *n = first; n; n = n->next)
        if (!strcmp(n->name, name) && clang_equalCursors(n->definition, first->definition))
            found = n;
    return found;
}

/* A struct's first typedef, or else its tag. With `partner`, only names that both have count. */
static const struct_name *best_name(const source *s, CXCursor definition,
                                    const struct_name *partner)
{
    const struct_name *best = NULL;
    for (const struct_name *n = s->names; n; n = n->next)
        if (clang_equalCursors(n->definition, definition) &&
            (!partner || alias(partner, n->name)) &&
            (!best || clang_equalCursors(best->cursor, definition)))
            best = n;
    return best;
}

/* Shows a struct beside each host struct that shares a name with it, or else alone. */
static void show_pairs(job *j, const struct_name *first)
{
    bool paired = false;
    for (const struct_name *h = j->host ? j->host->names : NULL; h; h = h->next) {
        const struct_name *const own = alias(first, h->name);
        if (own && h == best_name(j->host, h->definition, first)) {
            show(j, own, h);
            paired = true;
        }
    }
    if (!paired)
        show(j, best_name(j->device, first->definition, NULL), NULL);
}

static int show_all(job *j)
{
    const char *const kernel = j->device->files[0].Filename;
    const struct_name *const only = j->only ? names_find(j->device, j->only) : NULL;
    if (j->only && !only)
        return cli_error("%s has no struct %s; it has %s", kernel, j->only, names_list(j->device));
    for (const struct_name *n = j->device->names; n; n = n->next) {
        const struct_name *first = j->device->names;
        while (!clang_equalCursors(first->definition, n->definition))
            first = first->next;
        if (first == n && (!only || clang_equalCursors(only->definition, n->definition)))
            show_pairs(j, n);
    }
    if (j->unreadable > 0)
        return CLI_ERROR;
    if (j->host && j->paired == 0 && (j->device->names || j->host->names)) {
        cli_error(
            "nothing was compared, since structs are paired by name: %s has %s, and %s has %s",
            kernel, j->only ? j->only : names_list(j->device), j->host->files[0].Filename,
            names_list(j->host));
        return CLI_FINDING;
    }
    if (j->shown == 0)
        cli_error("note: %s declares no struct", kernel);
    return j->differing > 0 ? CLI_FINDING : CLI_OK;
}

static int run(job *j, const char *kernel_path, const char *host_path, bool json)
{
    const struct CXUnsavedFile *const kernel = source_load(kernel_path);
    const struct CXUnsavedFile *const host = kernel && host_path ? source_load(host_path) : NULL;
    if (!kernel || (host_path && !host))
        return CLI_ERROR;
    j->options.one_file = host && cli_same_file(kernel_path, host_path);
    j->device = source_open(kernel, true, &j->options);
    j->host = host ? source_open(host, false, &j->options) : NULL;
    int status = CLI_ERROR;
    if (source_report(j->device) && (!j->host || source_report(j->host))) {
        j->rows = json ? json_array() : NULL;
        status = show_all(j);
        if (j->rows && status != CLI_ERROR && cli_print_json(json_pack("{sO}", "structs", j->rows)))
            status = CLI_ERROR;
        json_decref(j->rows);
    }
    source_close(j->device);
    source_close(j->host);
    return status;
}

int cli_layout(int argc, char **argv)
{
    static const struct option options[] = {
        {"host-target", required_argument, NULL, 't'},
        {"struct", required_argument, NULL, 's'},
        {"json", no_argument, NULL, 'j'},
        {"device", required_argument, NULL, 'd'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    job j = {0};
    bool json = false;
    for (int option; (option = getopt_long(argc, argv, ":hI:D:", options, NULL)) != -1;) {
        switch (option) {
        case 'I':
        case 'D':
            source_options_add(&j.options, (char)option, optarg);
            break;
        case 't':
            j.options.host_target = full_triple(optarg);
            break;
        case 's':
            j.only = optarg;
            break;
        case 'j':
            json = true;
            break;
        case 'd':
            cli_note_no_device(argv[0]);
            break;
        case 'h':
            fputs(usage, stdout);
            return CLI_OK;
        default:
            return cli_bad_option(option, argv);
        }
    }
    const int files = argc - optind;
    if (files < 1 || files > 2)
        return cli_error(
            "give a kernel file, and at most one host file; see 'clpool layout --help'");
    if (files == 1 && j.options.host_target)
        return cli_error("--host-target needs a host file; a shared header can be given twice");
    return run(&j, argv[optind], argv[optind + 1], json);
}
