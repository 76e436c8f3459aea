/* The parts of a generated header. The only text of the user's that goes into one is names, which
 * names.c has checked. */
#ifndef CLP_LAYOUT_GENERATE_H
#define CLP_LAYOUT_GENERATE_H

#include "layout/layout.h"
#include "layout/text.h"

/* The accessors of a layout under another name, for code that only copies: no value loses a bit. */
void clp_generate_copier(const clp_layout *layout, const char *name, clp_text *text);

/* Whether a field is a run of little-endian bytes, and so has an address. */
bool clp_generate_is_plain(const clp_layout *layout, const clp_field_info *field);

typedef struct clp_field_style {
    const char *record;
    bool unswapped;   /* even if it is big-endian */
    bool as_integer;  /* a half or a pointer, whose value would not keep every bit */
    bool as_released; /* an array of one element has the stride 0, as in release 0.1.0 */
} clp_field_style;

/* The macro that defines a field. */
void clp_generate_field(const clp_layout *layout, const clp_field_info *field,
                        clp_field_style style, clp_text *text);

/* Whether some field needs what <clpool/access/bits.h> defines on demand. */
bool clp_generate_needs_spots(const clp_layout *layout);

/* The macro behind CLP_CREATE_LAYOUT. */
void clp_generate_table(const clp_layout *layout, clp_text *text);

#endif
