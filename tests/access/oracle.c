#include "oracle.h"

#include "base/random.h"
#include "kernels.h"
#include "support/process.h"

#include <stdlib.h>

static const char *const types[] = {"char", "uchar", "short", "ushort",
                                    "int",  "uint",  "long",  "ulong"};

static const char *declare_number(clp_field *row, uint64_t *state, bool may_repeat_bits,
                                  bool may_pad)
{
    const size_t type = clp_random_below(state, CLP_COUNT(types)), bits = 8U << type / 2;
    const char *const spelt = text_of("%sint%zu_t", type % 2 ? "u" : "", bits);
    row->type = types[type];
    if (clp_random_below(state, 3) == 0)
        return text_of("%s %s%s;", spelt, row->name, row->count ? text_of("[%u]", row->count) : "");
    row->bits = (uint16_t)(1 + clp_random_below(state, bits));
    row->count = may_repeat_bits ? row->count : 0;
    if (may_pad && !row->count && clp_random_below(state, 8) == 0) {
        row->name = NULL;
        return text_of("%s : %u;", spelt, row->bits);
    }
    const char *text = row->count ? "" : text_of("%s %s : %u;", spelt, row->name, row->bits);
    for (uint32_t j = 0; j < row->count; j++) /* C has no such arrays */
        text = text_of("%s %s %s_%u : %u;", text, spelt, row->name, j, row->bits);
    return text;
}

// NOLINTNEXTLINE(misc-no-recursion): three deep
static const char *declare(random_struct *s, clp_field *outer, uint64_t *state, int depth)
{
    clp_field *const rows = &s->rows[s->num_rows];
    outer->fields = rows;
    outer->num_fields = 2 + clp_random_below(state, depth ? 2 : 6);
    s->num_rows += outer->num_fields;
    const char *text = text_of("%s %s {", outer->is_union ? "union" : "struct",
                               s->packed ? "__attribute__((packed))" : "");
    for (clp_field *row = rows; row < rows + outer->num_fields; row++) {
        row->name = text_of("f%td", row - s->rows);
        row->big_endian = s->big_endian;
        row->count = clp_random_below(state, 4) == 0 ? 1 + clp_random_below(state, 3) : 0;
        if (depth == 2 || s->num_rows + 3 > MAX_ROWS || clp_random_below(state, 4) != 0) {
            text = text_of("%s %s", text,
                           declare_number(row, state, s->packed && !outer->is_union, row > rows));
            continue;
        }
        row->is_union = clp_random_below(state, 3) != 0;
        row->is_packed = row->is_union && s->packed;
        text = text_of("%s %s %s%s;", text, declare(s, row, state, depth + 1), row->name,
                       row->count ? text_of("[%u]", row->count) : "");
    }
    return text_of("%s }", text);
}

// NOLINTNEXTLINE(misc-no-recursion): three deep
static void list_elements(random_struct *s, const clp_field *outer, element prefix)
{
    for (const clp_field *row = outer->fields; row < outer->fields + outer->num_fields; row++) {
        for (int j = 0; row->name && j < (int)clp_max(row->count, 1); j++) {
            const char *const subscript = !row->count ? "" : text_of(row->bits ? "_%d" : "[%d]", j);
            const element e = {text_of("%s%s%s", prefix.field, *prefix.field ? "_" : "", row->name),
                               text_of("%s.%s%s", prefix.path, row->name, subscript),
                               row->count
                                   ? (prefix.index < 0 ? 0 : prefix.index) * (int)row->count + j
                                   : prefix.index};
            if (row->fields)
                list_elements(s, row, e);
            else if (s->num_elements < MAX_ELEMENTS)
                s->elements[s->num_elements++] = e;
        }
    }
}

uint64_t first_seed(void)
{
    const char *const given = getenv("CLPOOL_TEST_SEED");
    return given ? strtoull(given, NULL, 10) : 0;
}

void random_struct_fill(random_struct *s, uint64_t seed)
{
    *s = (random_struct){.packed = seed % 2, .big_endian = seed % 8 >= 6};
    clp_field record = {0};
    s->declaration = declare(s, &record, &seed, 0);
    s->num_outermost = record.num_fields;
    list_elements(s, &record, (element){"", "", -1});
}

#ifndef _WIN32 /* the rest needs a compiler */
#include <dlfcn.h>

void run_on_host(const char *declarations, const char *body, void *records, trial_values *values)
{
    static int made;
    const char *const source = text_of(
        "#include <stdint.h>\n%s\nvoid run(void *p, uint64_t *v) {\n%s}\n", declarations, body);
    const char *const path = scratch_path(text_of("trial%d.so", made++));
    const test_output output =
        RUN("gcc", "-O1", "-shared", "-fPIC", "-I", required_env("CLPOOL_INCLUDE"), "-o", path,
            scratch_file("trial.c", source, strlen(source)));
    cr_assert_eq(output.status, 0, "%.3000s", output.err);
    void *const library = dlopen(path, RTLD_NOW);
    cr_assert(library, "%s", dlerror());
    ((void (*)(void *, trial_values *))dlsym(library, "run"))(records, values);
    dlclose(library);
}

/* Some indices are unknown to the compiler. */
static const char *spell(const element *e, bool native, const char *value)
{
    if (native)
        return text_of("((S *)p)[1]%s%s%s", e->path, value ? " = " : "", value ? value : "");
    return text_of(
        "CLP_%s%s(R, %s, p, 1%s%s%s)", value ? "SET" : "GET", e->index < 0 ? "" : "_AT", e->field,
        e->index < 0 ? "" : text_of(", %d%s", e->index, e->index % 3 == 1 ? " + *v" : ""),
        value ? ", " : "", value ? value : "");
}

static const char *trial_body(const random_struct *s, bool native)
{
    const char *reads = "", *writes = "";
    for (size_t k = 0; k < s->num_elements; k++) {
        reads = text_of("%sv[%zu] = %s;\n", reads, 1 + k, spell(&s->elements[k], native, NULL));
        if (k % 2)
            writes =
                text_of("%s%s;\n", writes,
                        spell(&s->elements[k], native, text_of("v[%zu]", 1 + MAX_ELEMENTS + k)));
    }
    return text_of("%s%s%s;\n", reads, writes,
                   native ? "((S *)p)[2] = ((S *)p)[1]"
                          : "CLP_SET_RECORD(R, p, 2, CLP_GET_RECORD(R, p, 1))");
}

static void *converted(const clp_layout *to, const clp_layout *from, const void *records)
{
    void *const bytes = calloc(clp_layout_bytes(to, STRUCT_RECORDS), 1);
    cr_assert_eq(clp_layout_convert(to, bytes, from, records, STRUCT_RECORDS), CLP_SUCCESS, "%s",
                 clp_last_error());
    return bytes;
}

void assert_same_as_gcc(uint64_t seed, clp_layout_kind other, trial_runner *run)
{
    static random_struct s;
    random_struct_fill(&s, seed);
    const char *const label = text_of("seed %d, %s", (int)seed, s.declaration);
    clp_layout *const own =
        new_layout("R", s.packed ? CLP_LAYOUT_PACKED : CLP_LAYOUT_NATURAL, s.rows, s.num_outermost);
    clp_layout *const moved = new_layout("R", other, s.rows, s.num_outermost);
    const size_t size = clp_layout_describe(own)->size,
                 bytes = clp_layout_bytes(own, STRUCT_RECORDS);

    trial_values given = {0};
    for (size_t k = 0; k < MAX_ELEMENTS; k++)
        given.given[k] = clp_random(&seed);
    uint8_t *const expected = malloc(bytes), *const seen = malloc(bytes);
    for (size_t k = 0; k < bytes; k++)
        expected[k] = seen[k] = (uint8_t)clp_random(&seed);
    void *const elsewhere = converted(moved, own, seen);

    trial_values by_gcc = given, in_own = given, in_other = given;
    run_on_host(text_of("#pragma scalar_storage_order %s\ntypedef %s S;\n_Static_assert(sizeof(S) "
                        "== %zu, \"\");",
                        s.big_endian ? "big-endian" : "default", s.declaration, size),
                trial_body(&s, true), expected, &by_gcc);
    const char *const body = trial_body(&s, false);
    run(&s, own, body, seen, bytes, &in_own);
    run(&s, moved, body, elsewhere, clp_layout_bytes(moved, STRUCT_RECORDS), &in_other);
    for (size_t k = 0; k < s.num_elements; k++)
        cr_assert(in_own.got[k] == by_gcc.got[k] && in_other.got[k] == by_gcc.got[k], "%s: %s",
                  label, s.elements[k].path);

    /* Only a whole record's store may change padding. A conversion clears that. */
    cr_assert_arr_eq(seen, expected, 2 * size, "%s", label);
    cr_assert_arr_eq(seen + 3 * size, expected + 3 * size, bytes - 3 * size, "%s", label);
    void *const clean[] = {converted(own, own, expected), converted(own, own, seen),
                           converted(own, moved, elsewhere)};
    cr_assert_arr_eq(clean[1], clean[0], bytes, "%s", label);
    cr_assert_arr_eq(clean[2], clean[0], bytes, "layout %d, %s", other, label);

    for (size_t k = 0; k < CLP_COUNT(clean); k++)
        free(clean[k]);
    free(expected);
    free(seen);
    free(elsewhere);
    clp_layout_destroy(own);
    clp_layout_destroy(moved);
}
#endif
