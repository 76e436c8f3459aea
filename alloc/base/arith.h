/* Arithmetic on sizes and offsets. Whatever a caller gave us goes through the checked forms, which
 * return false on overflow. */
#ifndef CLP_BASE_ARITH_H
#define CLP_BASE_ARITH_H

#include <stdbool.h>
#include <stdint.h>

#define CLP_COUNT(array) (sizeof(array) / sizeof *(array))
#define CLP_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define CLP_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* For the few functions that make up a hot path, whatever their size. */
#define CLP_INLINE static inline __attribute__((always_inline))
#define CLP_NOINLINE __attribute__((noinline))

/* For an entry point so short that the cache lines it spans set its speed. */
#define CLP_HOT __attribute__((aligned(64)))

#define CLP_KIB UINT64_C(1024)
#define CLP_MIB (1024 * CLP_KIB)
#define CLP_GIB (1024 * CLP_MIB)

static inline uint64_t clp_min(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t clp_max(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

/* By how much `a` is more than `b`, or 0. */
static inline uint64_t clp_excess(uint64_t a, uint64_t b)
{
    return a > b ? a - b : 0;
}

static inline bool clp_is_power_of_two(uint64_t n)
{
    return n != 0 && (n & (n - 1)) == 0;
}

/* The positions of the lowest and highest set bits. `n` is not 0. */
static inline uint32_t clp_lowest_bit(uint64_t n)
{
    return (uint32_t)__builtin_ctzll(n);
}

static inline uint32_t clp_highest_bit(uint64_t n)
{
    return 63 ^ (uint32_t)__builtin_clzll(n);
}

/* `align` is a power of two, in these three. */
static inline uint64_t clp_align_down(uint64_t n, uint64_t align)
{
    return n & ~(align - 1);
}

static inline uint64_t clp_align_up(uint64_t n, uint64_t align)
{
    return clp_align_down(n + (align - 1), align);
}

static inline bool clp_checked_align_up(uint64_t n, uint64_t align, uint64_t *result)
{
    *result = clp_align_up(n, align);
    return *result >= n;
}

static inline bool clp_checked_add(uint64_t a, uint64_t b, uint64_t *sum)
{
    return !__builtin_add_overflow(a, b, sum);
}

static inline bool clp_checked_mul(uint64_t a, uint64_t b, uint64_t *product)
{
    return !__builtin_mul_overflow(a, b, product);
}

#endif
