/* What the fuzz targets share. Each defines LLVMFuzzerTestOneInput, and aborts on a finding. */
#ifndef CLP_TESTS_FUZZ_H
#define CLP_TESTS_FUZZ_H

#include "base/arith.h"

#include <clpool/base.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline _Noreturn void report_finding(const char *file, int line, const char *condition)
{
    fprintf(stderr, "%s:%d: not so: %s\nthe last error: %s\n", file, line, condition,
            clp_last_error());
    abort();
}

#define REQUIRE(condition) ((condition) ? (void)0 : report_finding(__FILE__, __LINE__, #condition))

/* The input, read as a series of choices. Past its end every choice is 0. */
typedef struct choices {
    const uint8_t *next, *end;
} choices;

static inline uint8_t take_byte(choices *in)
{
    return in->next < in->end ? *in->next++ : 0;
}

static inline size_t take_below(choices *in, size_t bound)
{
    const size_t low = take_byte(in);
    return (bound > 256 ? low + 256 * (size_t)take_byte(in) : low) % bound;
}

static inline bool take_rarely(choices *in, size_t one_in)
{
    return take_below(in, one_in) == one_in - 1;
}

/* Up to 2^bits or a little more, and often next to a power of two. */
static inline uint64_t take_number(choices *in, size_t bits)
{
    const uint64_t power = UINT64_C(1) << take_below(in, bits + 1);
    const uint64_t detail = take_byte(in);
    return detail < 3 ? power + detail - 1 : power + power / 256 * detail + detail % power;
}

#define TAKE_FROM(in, array) ((array)[take_below(in, CLP_COUNT(array))])

#endif
