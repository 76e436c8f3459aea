/* One pool for a test. It stays mapped for the host except while a kernel runs, so that the same
 * test serves both grains of SVM. */
#ifndef TESTS_CUSTOM_FIXTURE_H
#define TESTS_CUSTOM_FIXTURE_H

#include "support/opencl.h"

#include <clpool/pool.h>

#ifdef __cplusplus
extern "C" {
#endif

#define KIB ((size_t)1024)
#define MIB (1024 * KIB)

extern clp_pool *pool;

/* `limit` may be 0. */
void pool_open(clp_svm_grain grain, size_t limit);
void pool_open_with(const clp_pool_config *config);

/* For a suite's .fini. Fails the test if a block is still live. */
void pool_close(void);

void pool_map(void);
void pool_unmap(void);

clp_stats pool_stats(void);

/* Whether all of these bytes lie in one live block of the pool. */
bool in_pool(const void *pointer, size_t size);

/* Has a kernel add 1 to each of `count` numbers. */
void kernel_increments(cl_uint *numbers, size_t count);

/* Opens an unmapped coarse-grained pool whose memory faults when the host touches it. Only a device
 * that shares the host's pages allows that. */
void pool_open_untouchable(void);

/* A pattern that depends on the seed and on each byte's position. */
void stamp(void *block, size_t size, unsigned seed);
bool is_stamped(const void *block, size_t size, unsigned seed);
bool is_zero(const void *block, size_t size);

#ifdef __cplusplus
}
#endif

#endif
