/* Seeded random structs with bit-fields and unions, and what gcc's own code does with them.
 *
 * A trial reads every element of record 1, stores to half of them, and copies the record whole to
 * record 2. Records 0 and 3 are the neighbours. */
#ifndef TESTS_ACCESS_ORACLE_H
#define TESTS_ACCESS_ORACLE_H

#include "layout/checks.h"

enum { STRUCT_RECORDS = 4, MAX_ROWS = 40, MAX_ELEMENTS = 400 };

typedef struct element {
    const char *field, *path; /* as clpool names it, and as C does */
    int index;                /* -1 if it is in no array */
} element;

typedef struct random_struct {
    clp_field rows[MAX_ROWS];
    size_t num_rows, num_outermost;
    element elements[MAX_ELEMENTS];
    size_t num_elements;
    bool packed, big_endian;
    const char *declaration;
} random_struct;

/* 0, or the value of CLPOOL_TEST_SEED, for trying other structs. */
uint64_t first_seed(void);

void random_struct_fill(random_struct *s, uint64_t seed);

/* What a trial works on. It reads into `got`, and stores the odd ones of `given`. */
typedef struct trial_values {
    uint64_t zero, got[MAX_ELEMENTS], given[MAX_ELEMENTS];
} trial_values;

/* Runs a trial. `body` is its statements, in the macros for the record R at `p`, with `v` pointing
 * to the values as an array. */
typedef void trial_runner(const random_struct *s, clp_layout *layout, const char *body,
                          void *records, size_t size, trial_values *values);

/* Tries the seed's struct in gcc's own layout, and in `other`. */
void assert_same_as_gcc(uint64_t seed, clp_layout_kind other, trial_runner *run);

/* Has gcc compile `body` after `declarations`, and runs it. */
void run_on_host(const char *declarations, const char *body, void *records, trial_values *values);

#endif
