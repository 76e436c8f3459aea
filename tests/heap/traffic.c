/* How many bytes a mapping moves, as the driver sees it. */
#include "fixture.h"

TestSuite(heap_traffic, .init = heap_open, .fini = heap_close);

static size_t received, sent;

#define COUNTED(name, counter)                                                               \
    cl_int __real_##name(cl_command_queue, cl_mem, cl_bool, size_t, size_t, void *, cl_uint, \
                         const cl_event *, cl_event *);                                      \
    cl_int __wrap_##name(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t at,   \
                         size_t size, void *host, cl_uint count, const cl_event *list,       \
                         cl_event *e)                                                        \
    {                                                                                        \
        (counter) += size;                                                                   \
        return __real_##name(queue, buffer, blocks, at, size, host, count, list, e);         \
    }

COUNTED(clEnqueueReadBuffer, received)
COUNTED(clEnqueueWriteBuffer, sent)

Test(heap_traffic, nodes_of_20_sizes_cross_with_at_most_a_quarter_more)
{
    for (size_t smallest = 4; smallest <= 64; smallest *= 2) {
        new_heap(64 * MIB);
        map(CL_MAP_WRITE);
        size_t bytes = 0;
        for (size_t i = 0; bytes < 200000; i++) {
            bytes += smallest + i % 20 * 4;
            clp_heap_alloc(heap, smallest + i % 20 * 4, 4, NULL);
        }
        sent = 0;
        unmap();
        cr_assert(sent >= bytes && sent <= bytes * 5 / 4, "%zu for %zu", sent, bytes);
    }
}

Test(heap_traffic, what_a_kernel_built_comes_back_at_a_cost_that_ignores_the_capacity)
{
    enum { COUNT = 8192 };
    new_heap(64 * MIB);
    block *const blocks = blocks_of(COUNT, 0, 4);
    for (size_t i = 0; i < COUNT; i++)
        blocks[i].next_size = 24 + i % 3 * 8;
    replace_in_kernel(blocks, COUNT);
    received = sent = 0;
    map(CL_MAP_READ);
    unmap();
    cr_assert(received > COUNT * 32 && received < 3 * COUNT * 32 && sent == 0, "%zu", received);
}

Test(heap_traffic, freed_pages_below_a_live_block_do_not_cross)
{
    new_heap(16 * MIB);
    block *const blocks = blocks_of(2, 8 * MIB, 4);
    blocks[1].next_size = 100;
    replace_on_host(blocks, 2);
    mark_to_free(blocks, 2, 2);
    replace_in_kernel(blocks, 2);
    received = 0;
    assert_holds(blocks, 2);
    cr_assert_lt(received, 8 * MIB / 100);
}

Test(heap_traffic, pages_that_a_kernel_emptied_do_not_cross)
{
    enum { COUNT = 1024 };
    new_heap(2 * MIB);
    block *const blocks = blocks_of(COUNT, KIB, 4);
    replace_on_host(blocks, COUNT);
    mark_to_free(blocks, COUNT, 1);
    replace_in_kernel(blocks, COUNT);
    received = 0;
    map(CL_MAP_READ);
    cr_assert_lt(received, COUNT * KIB / 50);
}
