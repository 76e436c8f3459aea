/* clpool generate */
#include "cli/cli.h"
#include "layout/layout.h"
#include "layout/names.h"
#include "memory.h"
#include "source.h"
#include "table.h"

#include <fnmatch.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KINDS "natural, reordered, packed, tight or tiled"

static const char usage[] =
    "Usage: clpool generate [OPTION]... FILE --struct NAME --layout KIND\n"
    "Prints a header, for host and device, with which <clpool/access.h> reads and writes the\n"
    "fields of a struct. FILE is OpenCL C, C or C++. Needs no device.\n\n"
    "  --struct NAME         a tag or a typedef\n"
    "  --layout KIND         " KINDS "\n"
    "  --name RECORD         what the macros call the record; by default the struct's name\n"
    "  --base-align BYTES    promise that every array starts at a multiple of this\n"
    "  --keep-aligned FIELD  align this field in every layout, as atomics need; may be repeated\n"
    "  -I FOLDER             look there for headers\n"
    "  -D NAME[=VALUE]       define a macro\n";

/* ---- Finding the struct ---- */

static bool is_shareable(const record *r)
{
    const member *m = &r->root;
    while (m && !m->unshareable)
        m = m->next;
    return !m;
}

/* How far a way of reading the file gets with the struct. */
typedef enum progress { UNSOUND, NOT_FOUND, UNREADABLE, UNSHAREABLE, USABLE } progress;

typedef struct attempt {
    source *source;
    const record *record;
    const char *problem;
    progress progress;
} attempt;

static attempt try_side(const struct CXUnsavedFile *file, bool is_device,
                        const source_options *options, const char *name)
{
    attempt a = {.source = source_open(file, is_device, options)};
    const struct_name *const found = names_find(a.source, name);
    a.record = found ? record_read(a.source, found, &a.problem) : NULL;
    a.progress = !source_is_sound(a.source) ? UNSOUND
                 : !found                   ? NOT_FOUND
                 : !a.record                ? UNREADABLE
                 : is_shareable(a.record)   ? USABLE
                                            : UNSHAREABLE;
    return a;
}

/* The device's view comes first. The host's serves a file that only the host can read as it is. */
static attempt best_side(const struct CXUnsavedFile *file, const source_options *options,
                         const char *name)
{
    const attempt device = try_side(file, true, options, name);
    const bool guessed =
        device.source->num_errors > 0 || device.source->ways & ~(unsigned)AS_OPENCL_2;
    if ((device.progress == USABLE && !guessed) || fnmatch("*.cl", file->Filename, 0) == 0)
        return device;
    const attempt host = try_side(file, false, options, name);
    const bool host_wins =
        host.progress != device.progress
            ? host.progress > device.progress
            : device.source->stopped || host.source->num_errors <= device.source->num_errors;
    source_close(host_wins ? device.source : host.source);
    return host_wins ? host : device;
}

static const record *find_record(const char *path, const source_options *options, const char *name)
{
    const struct CXUnsavedFile *const file = source_load(path);
    if (!file)
        return NULL;
    const attempt a = best_side(file, options, name);
    source_report(a.source);
    if (a.progress == NOT_FOUND)
        cli_error("%s has no struct %s; it has %s", path, name, names_list(a.source));
    if (a.progress == UNREADABLE)
        cli_error("cannot lay out %s of %s: %s", name, path, a.problem);
    for (const member *m = a.progress == UNSHAREABLE ? &a.record->root : NULL; m; m = m->next)
        if (m->unshareable)
            cli_error("cannot share %s: %s", name, m->warning);
    source_close(a.source);
    return a.progress == USABLE ? a.record : NULL;
}

/* ---- The header ---- */

static bool has_bytes_of(const record *r, clp_layout_kind kind)
{
    const table t = table_create(r, &(table_request){.kind = kind});
    const bool matches = table_matches(&t, r);
    clp_layout_destroy(t.layout);
    return matches;
}

static bool is_packed(const record *r)
{
    return record_has_packing(r) || !has_bytes_of(r, CLP_LAYOUT_NATURAL);
}

/* Says wherever the accessors are not what the struct would lead one to expect. */
static void print_notes(const table *t, const record *r)
{
    const clp_layout_info *const info = clp_layout_describe(t->layout);
    const bool matches = table_matches(t, r);
    if (matches)
        printf("/* These records have the same bytes as the struct %s. */\n", r->name);
    else
        printf("/* These records have the fields of the struct %s, but not its bytes: use the\n"
               " * accessors on both sides. */\n",
               r->name);
    if (!matches && info->kind == (is_packed(r) ? CLP_LAYOUT_PACKED : CLP_LAYOUT_NATURAL))
        cli_error("warning: these accessors do not fit the bytes of %s as it is declared", r->name);
    else if (!matches && info->kind == CLP_LAYOUT_NATURAL)
        cli_error("warning: %s is packed, so natural accessors do not fit its bytes; those of "
                  "--layout packed do",
                  r->name);
    for (size_t i = 0; i < info->num_fields; i++) {
        const member *const m = t->rows[i].member;
        if (m && m->kind == MEMBER_UNION && m->children->sibling) {
            printf("/* %s holds a whole union. */\n", info->fields[i].name);
            cli_error("note: the %s field '%s' holds a whole union; convert it with as_type() or "
                      "memcpy to reach the other members",
                      info->fields[i].type, info->fields[i].name);
        }
    }
}

static int generate(const record *r, table_request *request)
{
    request->name = request->name ? request->name : r->name;
    const char *const problem = clp_record_name_problem(request->name);
    if (problem)
        return cli_error("the record name \"%s\" %s; choose another with --name", request->name,
                         problem);
    for (size_t i = 0; i < request->num_keep_aligned; i++) {
        const member *m = r->root.next;
        while (m && (!*m->name || strcmp(m->path, request->keep_aligned[i]) != 0))
            m = m->next;
        if (!m)
            return cli_error("--keep-aligned: %s has no field %s", r->name,
                             request->keep_aligned[i]);
    }

    /* #pragma pack(2), or a plain struct inside a packed one, leaves holes in a file format. */
    request->keep_holes =
        request->kind == CLP_LAYOUT_PACKED && is_packed(r) && !has_bytes_of(r, CLP_LAYOUT_PACKED);
    const table t = table_create(r, request);
    char *const header = t.layout ? clp_layout_generate(t.layout, NULL) : NULL;
    if (header) {
        print_notes(&t, r);
        fputs(header, stdout);
    }
    const int status = header ? CLI_OK
                              : cli_error("cannot generate accessors for %s: %s", r->name,
                                          t.problem ? t.problem : clp_last_error());
    free(header);
    clp_layout_destroy(t.layout);
    return status;
}

static int run(const char *path, const source_options *options, const char *name, const char *kind,
               table_request *request)
{
    if (!name || !kind)
        return cli_error("%s is missing; see 'clpool generate --help'",
                         name ? "--layout (" KINDS ")" : "--struct");
    while (strcmp(kind, clp_layout_kind_name(request->kind)) != 0)
        if (request->kind++ == CLP_LAYOUT_TILED)
            return cli_error("unknown layout '%s'; choose " KINDS, kind);
    const record *const r = find_record(path, options, name);
    return r ? generate(r, request) : CLI_ERROR;
}

int cli_generate(int argc, char **argv)
{
    static const struct option options[] = {
        {"struct", required_argument, NULL, 's'},
        {"layout", required_argument, NULL, 'l'},
        {"name", required_argument, NULL, 'n'},
        {"base-align", required_argument, NULL, 'b'},
        {"keep-aligned", required_argument, NULL, 'k'},
        {"device", required_argument, NULL, 'd'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    source_options compiler = {0};
    table_request request = {.keep_aligned = lasting((size_t)argc, sizeof(char *))};
    const char *name = NULL, *kind = NULL;
    char *end = NULL;
    for (int option; (option = getopt_long(argc, argv, ":hI:D:", options, NULL)) != -1;) {
        switch (option) {
        case 'I':
        case 'D':
            source_options_add(&compiler, (char)option, optarg);
            break;
        case 's':
            name = optarg;
            break;
        case 'l':
            kind = optarg;
            break;
        case 'n':
            request.name = optarg;
            break;
        case 'b':
            request.base_align = strtoul(optarg, &end, 10);
            if (*end || request.base_align == 0)
                return cli_error("--base-align takes a power of two, not '%s'", optarg);
            break;
        case 'k':
            request.keep_aligned[request.num_keep_aligned++] = optarg;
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
    if (argc - optind != 1)
        return cli_error("give one file; see 'clpool generate --help'");
    return run(argv[optind], &compiler, name, kind, &request);
}
