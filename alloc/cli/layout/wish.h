/* What a C struct cannot say, and the options of `generate` do. */
#ifndef CLP_CLI_LAYOUT_WISH_H
#define CLP_CLI_LAYOUT_WISH_H

#include "record.h"

typedef struct wish {
    const char *option; /* "tail", "type" and so on */
    const char *value;  /* [STRUCT.]FIELD, and for a type =TYPE[:BITS] */
    bool is_met;        /* by some struct */
} wish;

/* The member that it names in this struct, or NULL. */
member *wish_find(const wish *w, record *r);

/* Puts it in that member's `wish`. Returns why it cannot be met, or NULL. */
const char *wish_grant(const wish *w, member *m);

/* The array that ends the struct, or NULL. */
const member *record_last_array(const member *root);

#endif
