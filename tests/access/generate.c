/* Prints the accessors of the records that the tests include. */
#include "layout/tables.h"

#include <stdio.h>
#include <stdlib.h>

static void print(const char *name, clp_layout_kind kind, const clp_field *fields, size_t count)
{
    clp_layout *const layout = clp_layout_create(name, kind, fields, count, 0, NULL);
    char *const header = layout ? clp_layout_generate(layout, NULL) : NULL;
    if (!header) {
        fprintf(stderr, "%s\n", clp_last_error());
        exit(1);
    }
    puts(header);
    free(header);
    clp_layout_destroy(layout);
}

int main(void)
{
    static const char *const names[] = {"Natural", "Reordered", "Packed", "Tight", "Tiled"};
    EACH_KIND(kind) print(names[kind], kind, TABLE(mixed));
    print("Thirteen", CLP_LAYOUT_PACKED, TABLE(thirteen));
    print("Thirteen", CLP_LAYOUT_PACKED, TABLE(thirteen)); /* a second inclusion is harmless */

    /* Macros and type names of the host or of a device, and the header's own vocabulary. */
    const clp_field awkward[] = {
        {.name = "errno", .type = "int"},
        {.name = "NAN", .type = "float"},
        {.name = "cl_uint", .type = "uint"},
        {.name = "min", .type = "uint"},
        {.name = "size", .type = "uint"},
        {.name = "Awkward", .type = "uchar"},
        {.name = "pointer", .type = "ushort"},
        {.name = "i_", .type = "uchar", .count = 1},
        {.name = "hits", .type = "uint", .count = 2, .keep_aligned = true},
    };
    print("Awkward", CLP_LAYOUT_PACKED, TABLE(awkward));

    /* Joined by an underscore, these two would be the same. */
    print("A_b", CLP_LAYOUT_TIGHT, &(clp_field){.name = "c", .type = "int"}, 1);
    print("A", CLP_LAYOUT_TIGHT, &(clp_field){.name = "b_c", .type = "uchar"}, 1);
    return 0;
}
