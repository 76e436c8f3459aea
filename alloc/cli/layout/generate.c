/* clpool generate */
#include "cli/cli.h"
#include "layout/layout.h"
#include "layout/names.h"
#include "memory.h"
#include "report.h"
#include "source/source.h"
#include "wish.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KINDS "natural, reordered, packed, tight or tiled"

static const char usage[] =
    "Usage: clpool generate [OPTION]... FILE --struct NAME --layout KIND\n"
    "Prints a header, for host and device, with which <clpool/access.h> reads and writes the\n"
    "fields of a struct. FILE is OpenCL C, C or C++. Needs no device.\n\n"
    "  --struct NAME             a tag or a typedef; repeat it for several records\n"
    "  --layout KIND             " KINDS "\n"
    "  --name RECORD             what the macros call the record; by default the struct's name\n"
    "  --base-align BYTES        promise that every array starts at a multiple of this\n"
    "  --json                    print the records' fields as JSON, in place of a "
    "header\n" SHARED_USAGE
    "\nThese may be repeated. A FIELD is in every struct that has it, unless it is STRUCT.FIELD.\n"
    "  --keep-aligned FIELD      align it in every layout, as atomics need\n"
    "  --tail FIELD              this last array has any length\n"
    "  --leading FIELD           keep it first in every layout\n"
    "  --big-endian FIELD        its highest byte comes first\n"
    "  --type FIELD=TYPE[:BITS]  read its bytes as that type, such as half, ref or uchar:4\n";

typedef struct job {
    source_options options;
    word_list structs, kinds, names;
    size_t base_align;
    wish *wishes;
    size_t num_wishes;
    json_t *rows; /* NULL for a header */

    const struct CXUnsavedFile *file;
    source *sides[2]; /* the host's and the device's, each once it is needed */
    bool is_reported[2];
    map headers; /* by the record's name */
    word_list output;
} job;

/* ---- Finding the struct ---- */

/* How far a way of reading the file gets with the struct. */
typedef enum progress { UNSOUND, NOT_FOUND, UNREADABLE, UNSHAREABLE, HOST_ONLY, USABLE } progress;

typedef struct attempt {
    source *source;
    record *record;
    const char *problem;
    progress progress;
} attempt;

static attempt try_side(job *j, bool is_device, const char *name)
{
    if (!j->sides[is_device])
        j->sides[is_device] = source_open(j->file, is_device, &j->options);
    attempt a = {.source = j->sides[is_device]};
    const struct_name *const found = names_find(a.source, name);
    a.record = found ? record_read(a.source, found, &a.problem) : NULL;
    a.progress = !source_is_sound(a.source) ? UNSOUND
                 : !found                   ? NOT_FOUND
                 : !a.record                ? UNREADABLE
                                            : USABLE;
    for (const wish *w = j->wishes; a.record && w < j->wishes + j->num_wishes; w++) {
        member *const m = wish_find(w, a.record);
        const char *const problem = m ? wish_grant(w, m) : NULL;
        if (problem && !a.problem)
            a.problem = text("--%s %s: %s", w->option, w->value, problem);
    }
    for (const member *m = a.record ? &a.record->root : NULL; m; m = m->next)
        if (m->hazard == HAZARD_UNSHAREABLE)
            a.progress = UNSHAREABLE;
        else if (m->hazard == HAZARD_HOST_ONLY && is_device && a.progress == USABLE)
            a.progress = HOST_ONLY;
    return a;
}

/* Options for one side alone choose that side. Otherwise the device's view comes first, and the
 * host's serves a file that only the host can read as it is. */
static attempt best_side(job *j, const char *name)
{
    if (matches(j->file->Filename, "*.cl"))
        return try_side(j, true, name);
    if (j->options.for_kernel != j->options.for_host)
        return try_side(j, j->options.for_kernel, name);
    const attempt device = try_side(j, true, name);
    const bool guessed =
        device.source->num_errors > 0 || device.source->ways & ~(unsigned)AS_OPENCL_2;
    if (device.progress == USABLE && !guessed)
        return device;
    const attempt host = try_side(j, false, name);
    const bool host_wins =
        host.progress != device.progress
            ? host.progress > device.progress
            : device.source->stopped || host.source->num_errors <= device.source->num_errors;
    return host_wins ? host : device;
}

/* NULL after a message. */
static record *find_record(job *j, const char *name)
{
    const attempt a = best_side(j, name);
    if (!j->is_reported[a.source->is_device] && source_report(a.source) && a.record)
        source_note_errors(a.source, "but the struct does not depend on them");
    j->is_reported[a.source->is_device] = true;
    if (a.progress == NOT_FOUND)
        names_explain(a.source, name);
    if (a.progress == UNREADABLE)
        cli_error("cannot lay out %s of %s: %s", name, j->file->Filename, a.problem);
    else if (a.problem)
        cli_error("%s", a.problem);
    for (const member *m = a.progress == UNSHAREABLE ? &a.record->root : NULL; m; m = m->next)
        if (m->hazard == HAZARD_UNSHAREABLE)
            cli_error("cannot share %s: %s", name, m->warning);
    return a.progress >= HOST_ONLY && !a.problem ? a.record : NULL;
}

/* ---- The header ---- */

static bool has_bytes_of(const record *r, clp_layout_kind kind)
{
    const table t = table_create(r, &(table_request){.kind = kind});
    const bool fits = table_matches(&t, r);
    clp_layout_destroy(t.layout);
    return fits;
}

static bool is_packed(const record *r)
{
    return record_has_packing(r) || !has_bytes_of(r, CLP_LAYOUT_NATURAL);
}

/* Says wherever the accessors are not what the struct would lead one to expect. Returns the
 * header's first comment. */
static const char *explain(const table *t, const record *r)
{
    const clp_layout_kind kind = t->layout->info.kind;
    const member *const last = record_last_array(&r->root);
    if (last && last->count == 1 && !t->layout->tail)
        cli_error(
            "warning: %s ends with an array of one element; if it stands for any length, give "
            "--tail %s",
            r->name, last->path);
    if (table_matches(t, r))
        return text("/* These records have the same bytes as the struct %s. */\n", r->name);
    if (kind == (is_packed(r) ? CLP_LAYOUT_PACKED : CLP_LAYOUT_NATURAL))
        cli_error("warning: these accessors do not fit the bytes of %s as it is declared", r->name);
    else if (kind == CLP_LAYOUT_NATURAL)
        cli_error(
            "warning: natural accessors do not fit the bytes of %s; those of --layout packed do",
            r->name);
    return text("/* These records have the fields of the struct %s, but not its bytes: use the\n"
                " * accessors on both sides. */\n",
                r->name);
}

static bool wishes_reach_into_a_union(const record *r)
{
    for (const member *m = &r->root; m; m = m->next)
        for (const member *outer = m; outer && (m->wish.type || m->wish.big_endian);
             outer = outer->parent)
            if (outer->kind == MEMBER_UNION)
                return true;
    return false;
}

/* A union is still of use as one field, if a member's name is a keyword, say. */
static table best_table(const record *r, table_request request)
{
    /* #pragma pack(2), or a plain struct inside a packed one, leaves holes in a file format. */
    request.keep_holes =
        request.kind == CLP_LAYOUT_PACKED && is_packed(r) && !has_bytes_of(r, CLP_LAYOUT_PACKED);
    request.with_views = true;
    const table t = table_create(r, &request);
    if (t.layout || wishes_reach_into_a_union(r))
        return t;
    request.with_views = false;
    const table plain = table_create(r, &request);
    if (plain.layout)
        cli_error("note: each union of %s is one field, and its members have no accessors: %s",
                  r->name, t.problem);
    return plain.layout ? plain : t;
}

static int add_record(job *j, const record *r, table_request request)
{
    const char *const problem = clp_record_name_problem(request.name);
    if (problem)
        return cli_error("the record name \"%s\" %s; choose another with --name", request.name,
                         problem);
    const table t = best_table(r, request);
    char *const header = t.layout ? clp_layout_generate(t.layout, NULL) : NULL;
    const char **const earlier = map_name(&j->headers, request.name, sizeof *earlier);
    int status = CLI_OK;
    if (!header) {
        status = cli_error("cannot generate accessors for %s: %s", r->name,
                           t.problem ? t.problem : clp_last_error());
    } else if (*earlier && strcmp(*earlier, header) != 0) {
        status = cli_error("two records would be named %s; give a --name for each --struct",
                           request.name);
    } else if (!*earlier) {
        *earlier = text("%s", header);
        word_list_add(&j->output, text("%s%s", explain(&t, r), header));
        json_t *const row =
            json_pack("{ss ss sb}", "name", request.name, "layout",
                      clp_layout_kind_name(request.kind), "same_bytes", table_matches(&t, r));
        json_object_update_new(row, layout_json(t.layout, NULL));
        json_array_append_new(j->rows, row);
    }
    free(header);
    clp_layout_destroy(t.layout);
    return status;
}

/* The value that goes with struct `i`: its own, or else the last. */
static const char *nth(const job *j, const word_list *list, size_t i)
{
    return list->words[list->count == j->structs.count ? i : list->count - 1];
}

static int generate(job *j)
{
    for (size_t i = 0; i < j->structs.count; i++) {
        table_request request = {.base_align = j->base_align};
        while (strcmp(nth(j, &j->kinds, i), clp_layout_kind_name(request.kind)) != 0)
            if (request.kind++ == CLP_LAYOUT_TILED)
                return cli_error("unknown layout '%s'; choose " KINDS, nth(j, &j->kinds, i));
        record *const r = find_record(j, j->structs.words[i]);
        if (!r)
            return CLI_ERROR;
        for (wish *w = j->wishes; w < j->wishes + j->num_wishes; w++) {
            w->is_met |= wish_find(w, r) != NULL;
            if (!w->is_met && i + 1 == j->structs.count)
                return cli_error("--%s: %s field %.*s", w->option,
                                 i > 0 ? "none of the structs has a" : text("%s has no", r->name),
                                 (int)strcspn(w->value, "="), w->value);
        }
        request.name = j->names.count ? nth(j, &j->names, i) : r->name;
        if (add_record(j, r, request) != CLI_OK)
            return CLI_ERROR;
    }
    if (j->rows)
        return cli_print_json(json_pack("{sO}", "records", j->rows));
    for (size_t i = 0; i < j->output.count; i++)
        printf("%s%s", i ? "\n" : "", j->output.words[i]);
    return CLI_OK;
}

static int run(job *j, const char *path)
{
    const size_t count = j->structs.count;
    if (count == 0 || j->kinds.count == 0)
        return cli_error("%s is missing; see 'clpool generate --help'",
                         count ? "--layout (" KINDS ")" : "--struct");
    if (count > 1 && j->kinds.count > 1 && j->kinds.count != count)
        return cli_error("give one --layout, or one for each --struct");
    if (count > 1 && j->names.count > 0 && j->names.count != count)
        return cli_error("give no --name, or one for each --struct");
    j->file = source_load(path);
    const int status = j->file ? generate(j) : CLI_ERROR;
    source_close(j->sides[0]);
    source_close(j->sides[1]);
    return status;
}

int cli_generate(int argc, char **argv)
{
    static const struct option options[] = {
        {"struct", required_argument, NULL, 's'},
        {"layout", required_argument, NULL, 'l'},
        {"name", required_argument, NULL, 'n'},
        {"base-align", required_argument, NULL, 'b'},
        {"json", no_argument, NULL, 'j'},
        {"keep-aligned", required_argument, NULL, 'w'},
        {"tail", required_argument, NULL, 'w'},
        {"leading", required_argument, NULL, 'w'},
        {"big-endian", required_argument, NULL, 'w'},
        {"type", required_argument, NULL, 'w'},
        SHARED_OPTIONS,
        {0},
    };
    job j = {.wishes = lasting((size_t)argc, sizeof(wish))};
    bool json = false;
    char *end = NULL;
    for (int option, at; (option = getopt_long(argc, argv, SHORT_OPTIONS, options, &at)) != -1;) {
        if (option == 's' || option == 'l' || option == 'n') {
            word_list_add(option == 's' ? &j.structs : option == 'l' ? &j.kinds : &j.names, optarg);
        } else if (option == 'b') {
            j.base_align = strtoul(optarg, &end, 10);
            if (*end || j.base_align == 0)
                return cli_error("--base-align takes a power of two, not '%s'", optarg);
        } else if (option == 'w') {
            j.wishes[j.num_wishes++] = (wish){options[at].name, optarg, false};
        } else if (option == 'j') {
            json = true;
        } else {
            options_take(&j.options, option, argv, usage);
        }
    }
    if (argc - optind != 1)
        return cli_error("give one file; see 'clpool generate --help'");
    j.rows = json ? json_array() : NULL;
    const int status = run(&j, argv[optind]);
    json_decref(j.rows);
    return status;
}
