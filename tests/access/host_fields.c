/* Bit-fields, unions and tails on the host. */
#include "kernels.h"
#include "oracle.h"
#include "support/process.h"

#include "data/known.h"

#include <stdlib.h>

static const clp_layout_kind others[] = {CLP_LAYOUT_REORDERED, CLP_LAYOUT_TIGHT, CLP_LAYOUT_TILED};

static void with_macros(const random_struct *s, clp_layout *layout, const char *body, void *records,
                        size_t size, trial_values *values)
{
    (void)s, (void)size;
    char *const header = clp_layout_generate(layout, NULL);
    run_on_host(header, body, records, values);
    free(header);
}

Test(host_fields, the_macros_do_what_gcc_does_with_random_structs)
{
    for (uint64_t seed = first_seed(); seed < first_seed() + 8; seed++)
        assert_same_as_gcc(seed, others[seed % 3], with_macros);
}

static const clp_field_info *field_of(const clp_layout *layout, const element *e)
{
    const clp_field_info *field = clp_layout_describe(layout)->fields;
    while (strcmp(field->name, e->field) != 0)
        field++;
    return field;
}

static void copy_element(const clp_layout *layout, const element *e, void *records, size_t to,
                         uint64_t *value, bool store)
{
    const clp_field_info *const f = field_of(layout, e);
    const size_t j = e->index < 0 ? 0 : (size_t)e->index, unused = 64 - 8 * f->size;
    OK(store ? clp_layout_set(layout, f->name, records, to, j, value, f->size)
             : clp_layout_get(layout, f->name, records, to, j, value, f->size));
    if (!store && *f->type != 'u')
        *value = (uint64_t)((int64_t)(*value << unused) >> unused);
}

static void with_calls(const random_struct *s, clp_layout *layout, const char *body, void *records,
                       size_t size, trial_values *values)
{
    (void)body, (void)size;
    for (size_t k = 0; k < s->num_elements; k++)
        copy_element(layout, &s->elements[k], records, 1, &values->got[k], false);
    for (size_t k = 1; k < s->num_elements; k += 2)
        copy_element(layout, &s->elements[k], records, 1, &values->given[k], true);

    const clp_layout_info *const info = clp_layout_describe(layout);
    for (const clp_field_info *f = info->fields; f < info->fields + info->num_fields; f++) {
        for (uint32_t j = 0; j < f->count && !f->is_view; j++) {
            uint64_t value = 0;
            copy_element(layout, &(element){f->name, "", (int)j}, records, 1, &value, false);
            copy_element(layout, &(element){f->name, "", (int)j}, records, 2, &value, true);
        }
    }
}

Test(host_fields, the_calls_do_what_gcc_does_with_random_structs)
{
    for (uint64_t seed = first_seed() + 100; seed < first_seed() + 148; seed++)
        assert_same_as_gcc(seed, others[seed % 3], with_calls);
}

Test(host_fields, of_known_formats_have_their_values)
{
    _Alignas(128) static unsigned char bytes[8192];
    const int line = check_all(bytes);
    cr_assert_eq(line, 0, "line %d of known.h", line);
}

Test(host_fields, a_generated_header_makes_its_layout_again)
{
    clp_layout *const layouts[] = {CLP_CREATE_LAYOUT(Ip, NULL), CLP_CREATE_LAYOUT(TiledTree, NULL),
                                   CLP_CREATE_LAYOUT(Codes, NULL)};
    const char *const all =
        read_file(text_of("%s/formats.h", required_env("ACCESS_RECORDS")), NULL);
    for (size_t k = 0; k < CLP_COUNT(layouts); k++) {
        char *const header = clp_layout_generate(layouts[k], NULL);
        cr_assert(header && strstr(all, header), "%s", header ? header : clp_last_error());
        free(header);
        clp_layout_destroy(layouts[k]);
    }
}
