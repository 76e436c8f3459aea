/* The linker sends the arena's own host allocations here, where they can be made to fail. */
#include "arena.h"

#include "base/arith.h"

#include <pthread.h>

static struct {
    size_t calls, first_to_fail; /* counted from 1; 0 fails none */
    bool persistent;
} faults;

static bool fails(void)
{
    faults.calls++;
    return faults.first_to_fail != 0 && (faults.persistent ? faults.calls >= faults.first_to_fail
                                                           : faults.calls == faults.first_to_fail);
}

void *__real_malloc(size_t size);
void *__real_realloc(void *pointer, size_t size);
void *__real_mallocx(size_t size, int flags);

void *__wrap_malloc(size_t size)
{
    return fails() ? NULL : __real_malloc(size);
}

void *__wrap_realloc(void *pointer, size_t size)
{
    return fails() ? NULL : __real_realloc(pointer, size);
}

/* Arena 0 is the ordinary heap. */
void *__wrap_mallocx(size_t size, int flags)
{
    const bool on_heap = (flags & -MALLOCX_ARENA(0)) == MALLOCX_ARENA(0);
    return on_heap && fails() ? NULL : __real_mallocx(size, flags);
}

/* Makes both lists grow: the blocks as they are taken, and the holes as every other is purged. */
static void use_an_arena(void)
{
    clp_jemalloc *const arena = clp_jemalloc_create_coarse(pool, NULL);
    if (!arena) {
        cr_assert(strstr(clp_last_error(), "host memory"), "%s", clp_last_error());
        return;
    }
    void *blocks[200];
    for (unsigned i = 0; i < CLP_COUNT(blocks); i++) {
        blocks[i] = clp_jemalloc_malloc(arena, 40 * KIB);
        cr_assert(blocks[i] || strstr(clp_last_error(), "host memory"), "%s", clp_last_error());
        if (blocks[i])
            stamp(blocks[i], 64, i);
    }
    for (unsigned parity = 0; parity < 2; parity++) {
        for (unsigned i = parity; i < CLP_COUNT(blocks); i += 2) {
            cr_assert(!blocks[i] || is_stamped(blocks[i], 64, i));
            clp_jemalloc_free(arena, blocks[i], 0);
        }
        clp_jemalloc_purge(arena);
    }
    faults.first_to_fail = 0;
    cr_assert(in_pool(clp_jemalloc_malloc(arena, MIB), MIB));
    clp_jemalloc_destroy(arena);
}

static void *run_with_faults(void *unused)
{
    use_an_arena();
    return unused;
}

TestSuite(faults, .fini = pool_close);

Test(faults, any_failed_host_allocation_is_survived_and_leaks_no_svm)
{
    pool_open(CLP_SVM_DEFAULT, 0);
    for (int persistent = 0; persistent < 2; persistent++) {
        size_t nth = 0;
        do {
            faults.calls = 0;
            faults.first_to_fail = ++nth;
            faults.persistent = persistent;
            pthread_t thread; /* a new one, which has yet to allocate its cache */
            cr_assert_eq(pthread_create(&thread, NULL, run_with_faults, NULL), 0);
            cr_assert_eq(pthread_join(thread, NULL), 0);
            cr_assert_eq(pool_stats().requested, 0, "after failing call %zu", nth);
        } while (faults.calls >= nth);
        cr_assert_gt(nth, 6);
    }
}
