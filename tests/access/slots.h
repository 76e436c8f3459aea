/* A model of loads and stores, byte by byte. Each trial has 16 slots, one for each offset.
 *
 * A slot of `memory` holds a value at its offset, which is to be loaded into `loaded`. The slot of
 * `values` holds the same value as a variable, which is to be stored at that offset of `stored`. */
#ifndef TESTS_ACCESS_SLOTS_H
#define TESTS_ACCESS_SLOTS_H

#include <stdbool.h>
#include <stddef.h>

enum { SLOT = 256, OFFSETS = 16 };

/* X(type, bytes in a lane, lanes) */
#define FAMILY(X, T, lane) \
    X(T, lane, 1)          \
    X(T##2, lane, 2)       \
    X(T##3, lane, 3)       \
    X(T##4, lane, 4)       \
    X(T##8, lane, 8)       \
    X(T##16, lane, 16)     \
    X(packed_##T##3, lane, 3)
#define EVERY_TYPE(X)    \
    FAMILY(X, char, 1)   \
    FAMILY(X, uchar, 1)  \
    FAMILY(X, short, 2)  \
    FAMILY(X, ushort, 2) \
    FAMILY(X, int, 4)    \
    FAMILY(X, uint, 4)   \
    FAMILY(X, long, 8)   \
    FAMILY(X, ulong, 8)  \
    FAMILY(X, half, 2)   \
    FAMILY(X, float, 4)  \
    FAMILY(X, double, 8) \
    X(pointer, 8, 1)

typedef struct trial {
    const char *type;
    size_t lane, lanes;
    size_t align; /* what is promised: offset k is really k * align % 64; 0 for nothing */
    bool big_endian;
} trial;

typedef struct slots {
    size_t size; /* of each array */
    unsigned char *memory, *values, *loaded, *stored;
} slots;

slots slots_prepare(const trial *trials, size_t count);

/* Fails the test on any wrong byte, neighbours included. Frees the arrays. */
void slots_verify(slots *all, const trial *trials, size_t count, const char *how);

#endif
