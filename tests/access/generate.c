/* Prints the accessors of the records that the tests include: records.h, or formats.h. */
#include "layout/tables.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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

static void print_formats(void)
{
    const clp_field start[] = {{.name = "version", .type = "uchar", .bits = 4},
                               {.name = "words", .type = "uchar", .bits = 4},
                               {.name = "service", .type = "uchar", .bits = 6},
                               {.name = "congestion", .type = "uchar", .bits = 2},
                               {.name = "length", .type = "ushort"},
                               {.name = "id", .type = "ushort"},
                               {.name = "flags", .type = "uchar", .bits = 3},
                               {.name = "fragment", .type = "ushort", .bits = 13},
                               {.name = "ttl", .type = "uchar"},
                               {.name = "protocol", .type = "uchar"},
                               {.name = "checksum", .type = "ushort"}};
    print("Ip", CLP_LAYOUT_PACKED, &(clp_field){NESTED(start), .big_endian = true}, 1);
    const clp_field brief[] = {{.name = "fragment", .type = "ushort"},
                               {.name = "length", .type = "ushort"}};
    print("Brief", CLP_LAYOUT_NATURAL, TABLE(brief));

    const clp_field leaf[] = {{.name = "axis", .type = "uint", .bits = 2},
                              {.name = "count", .type = "int", .bits = 30}};
    const clp_field odd[] = {{.name = "first", .type = "ushort"},
                             {.name = "middle", .type = "uint"}};
    const clp_field members[] = {{.name = "split", .type = "float"},
                                 {.name = "leaf", NESTED(leaf)},
                                 {.name = "odd", NESTED(odd)},
                                 {.name = "pair", .type = "uint", .count = 2}};
    const clp_field tree[] = {{.name = "tag", .type = "uchar"},
                              {.name = "u", NESTED(members), .is_union = true, .is_packed = true}};
    print("Tree", CLP_LAYOUT_TIGHT, TABLE(tree));
    print("TiledTree", CLP_LAYOUT_TILED, TABLE(tree));

    const clp_field entry[] = {{.name = "hash", .type = "ulong"},
                               {.name = "size", .type = "uchar"},
                               {.name = "text", .type = "char", .tail = true}};
    print("Entry", CLP_LAYOUT_NATURAL, TABLE(entry));
    const clp_field codes[] = {{.name = "n", .type = "uchar"},
                               {.name = "codes", .type = "char", .bits = 5, .tail = true}};
    print("Codes", CLP_LAYOUT_PACKED, TABLE(codes));
}

static void print_records(void)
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
}

int main(int argc, char **argv)
{
    (argc == 2 && strcmp(argv[1], "formats") == 0 ? print_formats : print_records)();
    return 0;
}
