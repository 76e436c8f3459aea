/* Kernels and the host take turns to replace random blocks, in a heap that grows when it must. */
#include "fixture.h"

#include "base/random.h"

TestSuite(heap_stress, .init = heap_open, .fini = heap_close);

static void choose(block *b, uint64_t *seed, uint32_t largest)
{
    const uint64_t r = clp_random(seed);
    const uint32_t most = r % 512 == 0 ? 64 * KIB : r % 32 == 0 ? 3 * KIB : r % 4 == 0 ? 200 : 24;
    b->replace = r >> 10 & 1;
    b->next_size = (r >> 11) % 8 ? 1 + (r >> 32) % (most < largest ? most : largest) : 0;
    b->next_align = 1U << (r >> 16 & 0xFFFF) % ((r >> 14) % 64 ? 4 : 13);
}

static void stress(uint64_t seed, size_t count, uint32_t largest)
{
    block *const blocks = blocks_of(count, 0, 1);
    new_heap(16 * count);
    uint64_t refused_in_kernels = 0;
    for (int round = 0; round < 16; round++) {
        for (size_t i = 0; i < count; i++)
            choose(&blocks[i], &seed, largest);
        const bool on_host = round % 4 == 2;
        const size_t refused = (on_host ? replace_on_host : replace_in_kernel)(blocks, count);
        refused_in_kernels += on_host ? 0 : refused;
        if (refused)
            OK(clp_heap_grow(heap, cl_env.queue, stats().capacity * 3 / 2));
        if (round % 3) /* a check would tidy what the next round should meet as it was left */
            assert_holds(blocks, count);
    }
    cr_assert(refused_in_kernels > 0 && stats().refused == refused_in_kernels);
    mark_to_free(blocks, count, 1);
    replace_in_kernel(blocks, count);
    assert_holds(blocks, count);
    cr_assert(stats().blocks == 0 && stats().bad_frees == 0);
}

Test(heap_stress, blocks_of_every_size_never_overlap_or_leak)
{
    stress(1, 1024 * scale(), 64 * KIB);
}

Test(heap_stress, small_blocks_never_overlap_or_leak)
{
    stress(2, 1024 * scale(), 24);
}

Test(heap_stress, a_block_may_be_freed_by_whoever_gets_its_ref_in_the_same_launch)
{
    cl_kernel kernel = heap_kernel("kernel void run(global void *heap, global uint *boxes) {\n"
                                   "    for (uint k = 0; k <= get_global_id(0) % 7; k++) {\n"
                                   "        const uint n = get_global_id(0) * 5 + k;\n"
                                   "        const clp_ref ref = CLP_ALLOC(heap, 1 + n % 40, 4);\n"
                                   "        CLP_FREE(heap, atomic_xchg(boxes + n % 61, ref));\n"
                                   "    }\n"
                                   "}",
                                   NULL);
    clp_ref boxes[61] = {0};
    new_heap(256 * KIB * scale());
    for (int round = 0; round < 4; round++)
        run_with(kernel, 512 * scale(), boxes, sizeof boxes);
    const clp_heap_stats after = stats();
    cr_assert(after.blocks == 61 && after.bad_frees == 0 && after.refused == 0,
              "%d live, %d bad frees, %d refused", (int)after.blocks, (int)after.bad_frees,
              (int)after.refused);
    clReleaseKernel(kernel);
}
