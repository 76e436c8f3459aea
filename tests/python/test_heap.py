import gc

import numpy as np
import pyopencl as cl
import pytest

import clpool

MIB = 1 << 20
SOURCE = """#include <clpool/heap.h>
kernel void fill(global void *heap, clp_ref table)
{
    global clp_ref *ref = (global clp_ref *)CLP_DEREF(heap, table) + get_global_id(0);
    if (!*ref && (*ref = CLP_ALLOC(heap, 1024, 4)))
        *(global uint *)CLP_DEREF(heap, *ref) = get_global_id(0);
}"""


def test_kernels_fill_a_heap_that_grows_and_the_host_empties_it(queue):
    heap = clpool.Heap(clpool.Pool(queue), 64 * 1024)
    kernel = clpool.build(queue.context, SOURCE).fill
    with heap.map() as memory:
        table = heap.alloc(4 * 200, 4)
        memory[table : table + 4 * 200] = 0

    def launch():
        heap.bind(kernel, 0)
        kernel.set_arg(1, np.uint32(table))
        cl.enqueue_nd_range_kernel(queue, kernel, (200,), None)
        return heap.stats()

    first = launch()
    assert first.refused == 201 - first.blocks > 100
    heap.grow(MIB)
    assert launch().blocks == 201
    with heap.map() as memory:
        refs = np.frombuffer(memory, np.uint32, 200, table)
        assert list(memory.view(np.uint32)[refs // 4]) == list(range(200))
        for ref in refs:
            heap.free(ref)
    assert heap.stats().blocks == 1


def test_a_heap_counts_in_its_pool_until_it_dies(queue):
    pool = clpool.Pool(queue, limit=4 * MIB)
    heap = clpool.Heap(pool, 3 * MIB)
    with pytest.raises(MemoryError, match="limit"):
        clpool.Heap(pool, 3 * MIB)
    del heap
    gc.collect()
    assert pool.stats().blocks == 0


def test_mistakes_are_named_and_an_exception_unmaps(queue):
    heap = clpool.Heap(clpool.Pool(queue), MIB)
    with pytest.raises(clpool.Error, match="map"):
        heap.alloc(8)
    with pytest.raises(ValueError, match="read-only"), heap.map(write=False) as memory:
        memory[4096] = 1
    with heap.map() as memory:
        ref = heap.alloc(8)
        heap.free(ref)
        with pytest.raises(ValueError, match=str(ref)):
            heap.free(ref)
        with pytest.raises(MemoryError):
            heap.alloc(2 * MIB)
    with pytest.raises(ValueError, match="read-only"):
        memory[4096] = 1
