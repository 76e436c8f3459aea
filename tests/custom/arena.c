#include "arena.h"

#include "base/arith.h"

/* jemalloc adds a page to a large block. 5.3.0 first rounds the size up to a class, and 5.3.1
 * rounds the sum when it asks for memory. A page less than a class wastes nothing in either. */
#define SNUG(size_class) ((size_class)-4 * KIB)

static clp_jemalloc *arena;
static int flags;

static void open_arena(void)
{
    arena = new_arena();
    flags = clp_jemalloc_flags(arena);
}

static void open_default(void)
{
    pool_open(CLP_SVM_DEFAULT, 0);
    open_arena();
}

static void open_limited(void)
{
    pool_open(CLP_SVM_DEFAULT, 16 * MIB);
    open_arena();
}

static void open_untouchable(void)
{
    pool_open_untouchable();
    open_arena();
}

static void close_arena(void)
{
    clp_jemalloc_destroy(arena);
    pool_close();
}

TestSuite(arena, .init = open_default, .fini = close_arena);
TestSuite(limited, .init = open_limited, .fini = close_arena);
TestSuite(untouchable_fine, .init = open_untouchable, .fini = close_arena);
TestSuite(grain, .fini = close_arena);
TestSuite(grain_fine, .fini = close_arena);

static void kernel_uses_blocks_from_every_way_in(void)
{
    for (size_t count = 1; count <= MIB; count *= 32) {
        const size_t size = count * sizeof(cl_uint), used = clp_min(count, 32);
        cl_uint *const blocks[] = {mallocx(size, clp_jemalloc_flags(arena)),
                                   mallocx(size, clp_jemalloc_thread_flags(arena)),
                                   clp_jemalloc_malloc(arena, size)};
        for (size_t i = 0; i < CLP_COUNT(blocks); i++) {
            cr_assert(in_pool(blocks[i], size));
            blocks[i][count - 1] = 41;
            kernel_increments(blocks[i] + count - used, used);
            cr_assert_eq(blocks[i][count - 1], 42);
        }
    }
}

Test(grain_fine, a_kernel_uses_the_blocks_of_a_fine_grained_arena)
{
    pool_open(CLP_SVM_FINE, 0);
    arena = clp_jemalloc_create(pool, NULL);
    cr_assert_not_null(arena, "%s", clp_last_error());
    kernel_uses_blocks_from_every_way_in();
}

Test(grain, coarse_grain_is_refused_unless_asked_for_and_then_works)
{
    pool_open(CLP_SVM_COARSE, 0);
    cl_int status = CL_SUCCESS;
    cr_assert_null(clp_jemalloc_create(pool, &status));
    FAILS(status, CL_INVALID_OPERATION, "clp_jemalloc_create_coarse");
    open_arena();
    kernel_uses_blocks_from_every_way_in();
}

Test(arena, metadata_takes_nothing_from_the_pool)
{
    clp_jemalloc_thread_flags(arena);
    cr_assert_eq(pool_stats().allocations, 0);
    cr_assert_not_null(mallocx(8, flags));
    cr_assert_leq(pool_stats().requested, 256 * KIB);
}

Test(arena, alignments_up_to_megabytes_hold)
{
    for (size_t align = 8; align <= 4 * MIB; align *= 2) {
        for (size_t size = 1; size <= 2 * MIB; size *= 37) {
            void *const block = mallocx(size, flags | MALLOCX_ALIGN(align));
            cr_assert(in_pool(block, size), "%zu at %zu: %s", size, align, clp_last_error());
            cr_assert_eq((uintptr_t)block % align, 0);
            dallocx(block, flags);
        }
        clp_jemalloc_purge(arena);
    }
}

Test(arena, zeroing_holds_for_memory_from_jemalloc_and_from_the_pool)
{
    for (size_t size = 8; size <= 4 * MIB; size *= 5) {
        for (int round = 0; round < 4; round++) {
            void *const block = mallocx(size, flags | MALLOCX_ZERO);
            cr_assert(is_zero(block, size), "%zu bytes in round %d", size, round);
            stamp(block, size, 0);
            dallocx(block, flags);
            if (round % 2)
                clp_jemalloc_purge(arena);
        }
    }
}

Test(arena, rallocx_keeps_contents_and_alignment)
{
    const int aligned = flags | MALLOCX_ALIGN(256);
    char *block = mallocx(10, aligned);
    for (size_t size = 10; size < 2 * MIB; size *= 3) {
        stamp(block, size, 3);
        block = rallocx(block, 3 * size, aligned);
        cr_assert(in_pool(block, 3 * size) && (uintptr_t)block % 256 == 0);
        cr_assert(is_stamped(block, size, 3));
    }
}

Test(arena, an_extent_is_split_and_merged_again)
{
    void *const block = mallocx(MIB, flags);
    cr_assert_eq(xallocx(block, MIB / 4, 0, flags), MIB / 4);
    cr_assert_eq(xallocx(block, MIB, 0, flags), MIB);
    cr_assert_eq(pool_stats().allocations, 1);
}

/* In one chunk, the pool's blocks touch. */
Test(grain, extents_never_merge_across_the_pools_blocks)
{
    pool_open_with(&(clp_pool_config){.single_chunk = true, .chunk_size = 32 * MIB});
    open_arena();
    void *blocks[16];
    for (size_t i = 0; i < CLP_COUNT(blocks); i++)
        blocks[i] = mallocx(SNUG(256 * KIB), flags | MALLOCX_ALIGN(4096));
    size_t touching = 0;
    for (size_t i = 0; i < CLP_COUNT(blocks); i++) {
        touching += i > 0 && (uintptr_t)blocks[i] - (uintptr_t)blocks[i - 1] <= 268 * KIB;
        dallocx(blocks[i], flags);
    }
    cr_assert_geq(touching, 8);
    cr_assert(in_pool(mallocx(MIB, flags), MIB));
}

static bool check_ends(void *extent, const clp_walk_entry *entry)
{
    const uintptr_t *const ends = extent, first = (uintptr_t)entry->pointer;
    cr_assert(first / 4096 != ends[0] / 4096 && (first + entry->size - 1) / 4096 != ends[1] / 4096);
    return true;
}

/* PoCL's chunks come from jemalloc's own heap, and now and then one starts on a page. An extent on
 * that page would make the driver's free() crash. */
Test(arena, extents_keep_off_the_first_and_last_page_of_a_chunk)
{
    for (size_t round = 0; round < 200; round++) {
        const size_t size = 16 * KIB << round % 8;
        void *const block = mallocx(size, flags);
        cr_assert(in_pool(block, size));
        OK(clp_pool_walk(pool, check_ends,
                         (uintptr_t[]){(uintptr_t)block, (uintptr_t)block + size - 1}));
        dallocx(block, flags);
        clp_jemalloc_purge(arena);
        cr_assert_gt(clp_pool_trim(pool, 0), size);
    }
}

Test(arena, its_blocks_and_the_heaps_never_mix)
{
    const int cached = clp_jemalloc_thread_flags(arena);
    for (size_t size = 8; size <= 64 * KIB; size *= 2) {
        for (int round = 0; round < 100; round++) {
            void *const heap = mallocx(size, 0);
            void *const shared = mallocx(size, flags), *const own = mallocx(size, cached);
            void *const quick = clp_jemalloc_malloc(arena, size);
            cr_assert(!in_arena(arena, heap));
            cr_assert(in_arena(arena, shared) && in_arena(arena, own) && in_arena(arena, quick));
            dallocx(heap, 0);
            dallocx(quick, flags);
            sdallocx(shared, size, cached);
            clp_jemalloc_free(arena, own, round % 2 ? size : 0);
        }
    }
}

Test(arena, two_arenas_on_one_thread_keep_their_blocks_apart)
{
    clp_jemalloc *const other = new_arena();
    for (size_t step = 0; step < 2000; step++) {
        clp_jemalloc *const from = step % 2 ? arena : other;
        const size_t size = step / 2 % 200;
        void *const block = clp_jemalloc_malloc(from, size);
        cr_assert(in_arena(from, block));
        cr_assert_eq(sallocx(block, 0), nallocx(size ? size : 1, 0));
        clp_jemalloc_free(from, block, step % 3 ? size : 0);
    }
    clp_jemalloc_destroy(other);
}

Test(arena, purging_gives_back_all_that_is_not_live)
{
    static void *blocks[3000];
    for (size_t i = 0; i < CLP_COUNT(blocks); i++)
        blocks[i] = clp_jemalloc_malloc(arena, (size_t)8 << i % 14);
    cr_assert_gt(pool_stats().requested, 20 * MIB);
    for (size_t i = 1; i < CLP_COUNT(blocks); i++)
        clp_jemalloc_free(arena, blocks[i], 0);
    clp_jemalloc_purge(arena);
    cr_assert_eq(pool_stats().blocks, 1);
    cr_assert(in_pool(blocks[0], 8));

    clp_jemalloc_free(arena, blocks[0], 0);
    clp_jemalloc_purge(arena);
    clp_pool_trim(pool, 0);
    cr_assert_eq(pool_stats().reserved, 0);
}

Test(arena, a_thousand_lives_leave_nothing_in_the_pool)
{
    for (unsigned round = 0; round < 1000; round++) {
        clp_jemalloc *const brief = new_arena();
        cr_assert_leq(clp_jemalloc_index(brief), clp_jemalloc_index(arena) + 1);
        void *const small = clp_jemalloc_malloc(brief, 24);
        void *const large = mallocx(100 * KIB, clp_jemalloc_thread_flags(brief));
        cr_assert(in_pool(small, 24) && in_pool(large, 100 * KIB));
        stamp(small, 24, round);
        clp_jemalloc_free(brief, round % 2 ? small : large, 0); /* one cached or idle, one live */
        clp_jemalloc_destroy(brief);
        cr_assert_eq(pool_stats().requested, 0);
    }
}

Test(arena, null_is_refused_and_never_yields_heap_memory)
{
    cl_int status = CL_SUCCESS;
    cr_assert_null(clp_jemalloc_create(NULL, &status));
    FAILS(status, CL_INVALID_VALUE, "pool is NULL");
    cr_assert_null(mallocx(8, clp_jemalloc_flags(NULL)));
    cr_assert(strstr(clp_last_error(), "arena is NULL"));
    cr_assert_null(mallocx(8, clp_jemalloc_thread_flags(NULL)));
    cr_assert_null(clp_jemalloc_malloc(NULL, 8));
    cr_assert_null(clp_jemalloc_malloc(arena, SIZE_MAX));
    cr_assert(strstr(clp_last_error(), "largest size"), "%s", clp_last_error());
    cr_assert_eq(clp_jemalloc_index(NULL), UINT_MAX);
    clp_jemalloc_free(arena, NULL, 0);
    clp_jemalloc_purge(NULL);
    clp_jemalloc_destroy(NULL);
}

/* Fills the arena with a chain of blocks, frees them, and returns the bytes that they held. */
static size_t fill_and_empty(size_t size)
{
    size_t bytes = 0;
    void **chain = NULL;
    for (void **block; (block = clp_jemalloc_malloc(arena, size)); chain = block, bytes += size)
        *block = chain;
    cr_assert(strstr(clp_last_error(), "limit"), "%s", clp_last_error());
    while (chain) {
        void **const next = *chain;
        clp_jemalloc_free(arena, chain, size);
        chain = next;
    }
    return bytes;
}

Test(limited, the_limit_gives_null_and_then_serves_any_other_size)
{
    static const size_t sizes[] = {64, 14 * MIB, 4 * KIB, SNUG(MIB), 16};
    for (size_t i = 0; i < CLP_COUNT(sizes); i++) {
        const size_t bytes = fill_and_empty(sizes[i]);
        cr_assert(bytes >= 13 * MIB, "only %zu bytes in blocks of %zu", bytes, sizes[i]);
    }
    cr_assert_leq(pool_stats().peak_reserved, 16 * MIB);
    cr_assert_null(mallocx(17 * MIB, flags));
}

Test(limited, the_purged_part_of_a_live_block_is_used_again)
{
    void *const block = mallocx(14 * MIB, flags);
    cr_assert_eq(xallocx(block, 16 * KIB, 0, flags), 16 * KIB);
    stamp(block, 16 * KIB, 1);
    clp_jemalloc_purge(arena);
    void *const second = mallocx(8 * MIB, flags | MALLOCX_ALIGN(MIB) | MALLOCX_ZERO);
    cr_assert(in_pool(second, 8 * MIB) && (uintptr_t)second % MIB == 0);
    cr_assert(is_stamped(block, 16 * KIB, 1));
    dallocx(second, flags);
    dallocx(block, flags);
    clp_jemalloc_purge(arena);
    cr_assert_eq(pool_stats().requested, 0);
}

Test(untouchable_fine, unmapped_memory_is_never_touched)
{
    const int cached = clp_jemalloc_thread_flags(arena);
    for (size_t size = 1; size <= 4 * MIB; size *= 2) {
        void *const blocks[] = {mallocx(size, flags), mallocx(size, cached | MALLOCX_ALIGN(8192)),
                                clp_jemalloc_malloc(arena, size)};
        cr_assert(in_pool(blocks[0], size) && in_pool(blocks[1], size) && in_pool(blocks[2], size));
        xallocx(blocks[0], size / 2 + 1, 0, flags);
        dallocx(blocks[0], flags);
        dallocx(blocks[1], cached);
        clp_jemalloc_free(arena, blocks[2], size);
        clp_jemalloc_purge(arena);
    }
    cr_assert_not_null(mallocx(MIB, flags)); /* for the destruction to meet */
}
