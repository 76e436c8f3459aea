#include "base/arith.h"
#include "base/random.h"
#include "fixture.h"

#include <clpool/malloc.h>

#include <errno.h>

static void open_default(void)
{
    pool_open(CLP_SVM_DEFAULT, 0);
}

static void open_coarse(void)
{
    pool_open(CLP_SVM_COARSE, 0);
}

static void open_limited(void)
{
    pool_open(CLP_SVM_DEFAULT, 8 * MIB);
}

#define GIVES_NULL(call, code, words)                                               \
    do {                                                                            \
        errno = 0;                                                                  \
        const void *const result = (call);                                          \
        const int error = errno;                                                    \
        cr_assert_null(result, #call);                                              \
        cr_assert_eq(error, code, #call " set errno to %d", error);                 \
        cr_assert(strstr(clp_last_error(), words), #call ": %s", clp_last_error()); \
    } while (0)

TestSuite(family, .init = open_default, .fini = pool_close);
TestSuite(coarse, .init = open_coarse, .fini = pool_close);
TestSuite(limited, .init = open_limited, .fini = pool_close);
TestSuite(untouchable_fine, .init = pool_open_untouchable, .fini = pool_close);
TestSuite(debug, .fini = pool_close);

Test(message, an_allocator_on_top_can_set_and_clear_it)
{
    char text[2000] = "100%s full";
    clp_set_last_error(text);
    memset(text, 'x', sizeof text - 1);
    cr_assert_str_eq(clp_last_error(), "100%s full");
    clp_set_last_error(clp_last_error() + 6);
    cr_assert_str_eq(clp_last_error(), "full");
    clp_set_last_error(text);
    cr_assert_eq(strlen(clp_last_error()), 1023);
    clp_set_last_error(NULL);
    cr_assert_str_eq(clp_last_error(), "");
}

static void kernel_sees_zeros_and_moved_contents(void)
{
    cl_uint *numbers = clp_calloc(pool, 64, sizeof *numbers);
    kernel_increments(numbers, 64);
    const uintptr_t before = (uintptr_t)numbers;
    numbers = clp_realloc(pool, numbers, 16 * MIB);
    cr_assert(numbers && (uintptr_t)numbers != before);
    kernel_increments(numbers, 64);
    for (size_t i = 0; i < 64; i++)
        cr_assert_eq(numbers[i], 2);
    OK(clp_free(pool, numbers));
}

Test(family, a_kernel_uses_what_calloc_and_realloc_give)
{
    kernel_sees_zeros_and_moved_contents();
}

Test(coarse, a_kernel_uses_what_calloc_and_realloc_give_while_mapped)
{
    kernel_sees_zeros_and_moved_contents();
}

Test(family, calloc_clears_recycled_memory)
{
    for (size_t size = 1; size < MIB; size = 3 * size + 1) {
        void *const dirty = clp_malloc(pool, size);
        stamp(dirty, size, 0);
        OK(clp_free(pool, dirty));
        void *const clean = clp_calloc(pool, size, 1);
        cr_assert(is_zero(clean, size));
        OK(clp_free(pool, clean));
    }
}

Test(family, malloc_suits_an_array_of_any_opencl_type)
{
    void *blocks[8 * 40];
    size_t count = 0;
    for (size_t type = 1; type <= sizeof(cl_long16); type *= 2) {
        for (size_t length = 1; length <= 40; length++) {
            void *const block = blocks[count++] = clp_malloc(pool, length * type);
            cr_assert(block && (uintptr_t)block % type == 0 && (uintptr_t)block % 16 == 0);
            cr_assert_eq(clp_usable_size(pool, block), length * type);
        }
    }
    while (count > 0)
        OK(clp_free(pool, blocks[--count]));
}

Test(family, a_low_alignment_adds_no_padding)
{
    void *blocks[100];
    for (size_t i = 0; i < CLP_COUNT(blocks); i++)
        blocks[i] = clp_aligned_alloc(pool, 4, 12);
    cr_assert_eq(pool_stats().requested, 1200);
    cr_assert_eq(pool_stats().padding, 0);
    for (size_t i = 0; i < CLP_COUNT(blocks); i++)
        OK(clp_free(pool, blocks[i]));
}

Test(family, realloc_keeps_contents_and_alignment_through_any_history)
{
    enum { BLOCKS = 68 };
    struct {
        void *pointer;
        size_t size, align;
    } blocks[BLOCKS];
    for (unsigned i = 0; i < BLOCKS; i++) {
        blocks[i].align = (size_t)1 << i % 17;
        blocks[i].size = 100;
        blocks[i].pointer = clp_aligned_alloc(pool, blocks[i].align, 100);
        stamp(blocks[i].pointer, 100, i);
    }
    uint64_t seed = 1;
    size_t moves = 0, stays = 0;
    for (int step = 0; step < 5000; step++) {
        const unsigned i = clp_random_below(&seed, BLOCKS);
        const size_t size = 1 + clp_random_below(&seed, 4 << clp_random_below(&seed, 15));
        void *const pointer = clp_realloc(pool, blocks[i].pointer, size);
        cr_assert(pointer && (uintptr_t)pointer % blocks[i].align == 0);
        cr_assert(is_stamped(pointer, clp_min(size, blocks[i].size), i));
        cr_assert_geq(clp_usable_size(pool, pointer), size);
        *(pointer == blocks[i].pointer ? &stays : &moves) += 1;
        stamp(pointer, size, i);
        blocks[i].pointer = pointer;
        blocks[i].size = size;
    }
    cr_assert(moves > 100 && stays > 100, "%zu moved and %zu stayed", moves, stays);
    for (unsigned i = 0; i < BLOCKS; i++)
        OK(clp_free(pool, blocks[i].pointer));
}

Test(family, realloc_shrinks_and_grows_in_place_where_there_is_room)
{
    void *const block = clp_malloc(pool, 96 * KIB);
    cr_assert_eq(clp_realloc(pool, block, 40 * KIB), block);
    cr_assert_eq(pool_stats().requested, 40 * KIB);
    cr_assert_eq(clp_realloc(pool, block, 90 * KIB), block);
    cr_assert_eq(clp_usable_size(pool, block), 90 * KIB);
    OK(clp_free(pool, block));
}

Test(family, size_zero_gives_a_block_of_its_own)
{
    void *const blocks[] = {clp_malloc(pool, 0), clp_calloc(pool, 0, 8), clp_realloc(pool, NULL, 0),
                            clp_aligned_alloc(pool, 64, 0),
                            clp_realloc(pool, clp_malloc(pool, 500), 0)};
    cr_assert_eq(pool_stats().blocks, CLP_COUNT(blocks));
    for (size_t i = 0; i < CLP_COUNT(blocks); i++)
        OK(clp_free(pool, blocks[i]));
    OK(clp_free(pool, NULL));
    cr_assert_eq(clp_usable_size(pool, NULL), 0);
}

Test(family, mistakes_give_errno_and_a_message_and_lose_nothing)
{
    char *const block = clp_malloc(pool, 100);
    stamp(block, 100, 7);
    char foreign[16];
    GIVES_NULL(clp_calloc(pool, SIZE_MAX / 2 + 2, 2), ENOMEM, "overflow");
    GIVES_NULL(clp_aligned_alloc(pool, 24, 48), EINVAL, "24");
    GIVES_NULL(clp_malloc(pool, SIZE_MAX), ENOMEM, "18446744073709551615");
    GIVES_NULL(clp_realloc(pool, block + 1, 200), EINVAL, "");
    GIVES_NULL(clp_realloc(pool, block, SIZE_MAX), ENOMEM, "18446744073709551615");
    GIVES_NULL(clp_realloc(pool, foreign, 200), EINVAL, "");
    GIVES_NULL(clp_malloc(NULL, 1), EINVAL, "NULL");
    GIVES_NULL(clp_calloc(NULL, 1, 1), EINVAL, "NULL");
    GIVES_NULL(clp_realloc(NULL, block, 1), EINVAL, "NULL");
    cr_assert_eq(clp_usable_size(pool, foreign), 0);
    cr_assert_eq(clp_usable_size(NULL, block), 0);
    cr_assert_eq(clp_free(pool, foreign), CL_INVALID_VALUE);

    cr_assert(is_stamped(block, 100, 7));
    cr_assert_eq(clp_usable_size(pool, block), 100);
    OK(clp_free(pool, block));
    GIVES_NULL(clp_realloc(pool, block, 10), EINVAL, "");
}

Test(family, the_callbacks_reach_the_same_pool)
{
    const clp_callbacks calls = clp_malloc_callbacks(pool);
    void *const plain = calls.allocate(calls.user, 10);
    void *const aligned = calls.allocate_aligned(calls.user, 512, 20);
    cl_uint *numbers = calls.allocate_zeroed(calls.user, 3, sizeof *numbers);
    cr_assert_eq((uintptr_t)aligned % 512, 0);
    cr_assert_eq(pool_stats().requested, 42);
    numbers = calls.reallocate(calls.user, numbers, 4000);
    cr_assert_eq(calls.usable_size(calls.user, numbers), 4000);
    kernel_increments(numbers, 3);
    cr_assert(numbers[0] == 1 && numbers[2] == 1);
    calls.deallocate(calls.user, plain);
    calls.deallocate(calls.user, aligned);
    calls.deallocate(calls.user, numbers);
}

Test(limited, the_limit_gives_null_and_the_family_works_afterwards)
{
    void *const block = clp_malloc(pool, 5 * MIB);
    stamp(block, 5 * MIB, 1);
    GIVES_NULL(clp_malloc(pool, 4 * MIB), ENOMEM, "limit");
    GIVES_NULL(clp_calloc(pool, 4, MIB), ENOMEM, "limit");
    GIVES_NULL(clp_realloc(pool, block, 9 * MIB), ENOMEM, "limit");
    cr_assert(is_stamped(block, 5 * MIB, 1));
    OK(clp_free(pool, block));
    void *const larger = clp_calloc(pool, 7, MIB);
    cr_assert_not_null(larger, "%s", clp_last_error());
    OK(clp_free(pool, larger));
}

Test(limited, shrinking_succeeds_in_a_full_pool)
{
    void *const small = clp_malloc(pool, 100);
    stamp(small, 100, 1);
    void **filler = NULL;
    for (size_t size = MIB; size >= 16; size /= 2) {
        for (void **more; (more = clp_malloc(pool, size)); filler = more)
            *more = filler;
    }
    void *const shrunk = clp_realloc(pool, small, 10);
    cr_assert(shrunk && is_stamped(shrunk, 10, 1));
    OK(clp_free(pool, shrunk));
    while (filler) {
        void **const next = *filler;
        OK(clp_free(pool, filler));
        filler = next;
    }
}

Test(coarse, a_map_for_reading_is_not_enough_to_write)
{
    OK(clp_svm_writable(pool));
    pool_unmap();
    FAILS(clp_svm_writable(pool), CL_INVALID_OPERATION, "clp_svm_map");
    OK(clp_svm_map(pool, cl_env.queue, CL_MAP_READ));
    GIVES_NULL(clp_calloc(pool, 1, 1), EINVAL, "CL_MAP_WRITE");
    OK(clp_svm_unmap(pool, cl_env.queue));
}

Test(untouchable_fine, unmapped_memory_is_never_touched)
{
    void *const small = clp_malloc(pool, 100), *const large = clp_aligned_alloc(pool, 256, MIB);
    cr_assert(small && large);
    GIVES_NULL(clp_calloc(pool, 10, 10), EINVAL, "not mapped");
    GIVES_NULL(clp_realloc(pool, small, MIB), EINVAL, "not mapped");
    cr_assert_eq(clp_usable_size(pool, small), 100);
    cr_assert_eq(clp_realloc(pool, small, 10), small);
    cr_assert_eq(clp_realloc(pool, large, MIB / 2), large);
    cr_assert_eq(clp_realloc(pool, large, MIB), large);
    OK(clp_free(pool, small));
    OK(clp_free(pool, large));
}

Test(debug, guards_follow_a_block_that_is_resized)
{
    pool_open_with(&(clp_pool_config){.debug = true});
    static const size_t sizes[] = {100, 104, 50, 70000, 60000, 65000, 3};
    void *block = NULL;
    for (size_t i = 0; i < CLP_COUNT(sizes); i++) {
        block = clp_realloc(pool, block, sizes[i]);
        stamp(block, clp_usable_size(pool, block), 0);
        OK(clp_pool_check(pool));
    }
    OK(clp_free(pool, block));
}
