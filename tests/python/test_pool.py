import copy
import gc
import itertools
import subprocess
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pyopencl as cl
import pyopencl.array as cla
import pytest
from pyopencl import clrandom

import clpool

MIB = 1 << 20
ExactPool = partial(clpool.Pool, loose_sizes=False)
LoosePool = partial(clpool.Pool, loose_sizes=True)
KINDS = {"buffer": ExactPool, "loose": LoosePool, "svm": clpool.SVMPool}
every_kind = pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)


def upload(queue, pool, value, size=4096):
    block = pool(size)
    cl.enqueue_copy(queue, block, np.full(block.size, value, np.uint8))
    return block


def contents(queue, block):
    host = np.empty(block.size, np.uint8)
    cl.enqueue_copy(queue, host, block)
    return set(host)


def address(block):
    if isinstance(block, cl.SVMPointer):
        return block.svm_ptr
    return (block.associated_memobject or block).int_ptr, block.offset


@every_kind
def test_arrays_give_the_same_results_as_without_a_pool(queue, buffer_queue, kind):
    def compute(queue, allocator):
        generator = clrandom.PhiloxGenerator(queue.context, seed=7)
        results = []
        for size in 1, 1000, 70001, 1000:
            a = cla.empty(queue, size, np.float32, allocator=allocator)
            generator.fill_uniform(a)
            whole = ((a * 2 + a) * a * 100).astype(np.int32)
            scanned = cla.cumsum(whole, np.int32)
            assert scanned.allocator is allocator
            results += [x.get() for x in (a, -whole[size // 3 :], cla.sum(whole), scanned)]
        return results

    pool = kind(queue)
    pooled, plain = compute(queue, pool), compute(buffer_queue, None)
    assert all(np.array_equal(*pair) for pair in zip(pooled, plain, strict=True))
    a = pooled[8]
    assert np.array_equal(pooled[11], np.cumsum(((a * 2 + a) * a * 100).astype(int)))
    assert pool.stats().allocations >= 4 * 7


@every_kind
def test_statistics_follow_blocks_and_trim_gives_all_back(queue, kind):
    pool = kind(queue)
    blocks = [pool(1000), pool(np.int64(3 * MIB))]
    assert kind is LoosePool or [block.size for block in blocks] == [1000, 3 * MIB]
    stats = pool.stats()
    assert (stats.blocks, stats.requested) == (2, 1000 + 3 * MIB)
    assert pool(0).size == 1
    stats = pool.stats()
    del blocks
    assert pool.trim(keep=stats.reserved) == 0
    assert pool.trim() == stats.reserved
    assert (pool.stats().reserved, pool.stats().peak_reserved) == (0, stats.reserved)


@every_kind
def test_a_view_keeps_its_block(queue, kind):
    pool = kind(queue)
    view = cla.to_device(queue, np.arange(1024, dtype=np.int32), allocator=pool)[10:20]
    others = [upload(queue, pool, 255) for _ in range(3)]
    assert pool.stats().blocks == 1 + len(others)
    assert list((view + 1).get()) == list(range(11, 21))


def test_a_mapping_or_another_wrapper_keeps_its_block(queue):
    pool = clpool.Pool(queue)
    mapped, _ = cl.enqueue_map_buffer(
        queue, upload(queue, pool, 1), cl.map_flags.READ, 0, (4096,), np.uint8
    )
    block = upload(queue, pool, 2)
    wrapper = cl.Buffer.from_int_ptr(block.int_ptr)
    block.release()
    assert contents(queue, upload(queue, pool, 3)) == {3}
    assert (set(mapped), contents(queue, wrapper), pool.stats().blocks) == ({1}, {2}, 2)
    wrapper.release()
    assert pool.stats().blocks == 1


def test_a_loop_of_temporaries_holds_no_more_beside_many_live_arrays(queue):
    pool = ExactPool(queue)
    live = [pool(64) for _ in range(3000)]
    before = pool.stats().reserved
    for _ in range(200):
        pool(MIB)
    assert pool.stats().peak_reserved <= before + 2 * MIB
    del live


def test_old_buffers_return_with_no_call_but_allocation(queue):
    pool = clpool.Pool(queue)
    ring = [pool(1024) for _ in range(1000)]
    for step in range(20000):
        ring[step % 1000] = pool(1024)
    assert pool.stats().peak_reserved <= 2 * MIB


@every_kind
def test_objects_die_in_any_order(context, kind):
    for order in itertools.permutations(["context", "queue", "pool", "block"]):
        alive = {"context": cl.Context(context.devices)}
        reader = cl.CommandQueue(alive["context"])
        alive["queue"] = cl.CommandQueue(alive["context"])
        alive["pool"] = kind(alive["queue"])
        alive["block"] = upload(alive["queue"], alive["pool"], 9, MIB)
        for name in order:
            del alive[name]
            if "block" in alive:
                assert contents(reader, alive["block"]) == {9}


@every_kind
def test_a_pool_and_its_blocks_die_in_one_cycle(queue, kind):
    cycle = [kind(queue)]
    cycle += [upload(queue, cycle[0], 1), cycle]
    pool = weakref.ref(cycle[0])
    del cycle
    gc.collect(), gc.collect()
    assert pool() is None


@every_kind
def test_blocks_are_made_on_some_threads_and_die_on_others(queue, kind):
    pool = kind(queue)
    passed_on = [(upload(queue, pool, 0), 0) for _ in range(8)]

    def work(value):
        for step in range(100):
            passed_on.append((upload(queue, pool, value, 100 + 999 * (step % 7)), value))
            block, expected = passed_on.pop(0)
            assert contents(queue, block) == {expected}

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(work, range(1, 5)))
    passed_on.clear()
    assert pool.stats().blocks == 0


@every_kind
def test_running_out_collects_garbage_first_and_then_names_the_limit(queue, kind):
    pool = kind(queue, limit=4 * MIB)
    gc.disable()
    try:
        cycle = [pool(3 * MIB)]
        cycle.append(cycle)
        del cycle
        block = pool(3 * MIB)
    finally:
        gc.enable()
    for caught in MemoryError, cl.MemoryError:
        with pytest.raises(caught, match="limit"):
            pool(3 * MIB)
    with pytest.raises(MemoryError):
        pool(2**62)
    del block
    assert pool(3 * MIB).size == 3 * MIB


@every_kind
def test_one_queue_reuses_a_block_behind_its_commands(queue, kind):
    pool = kind(queue)
    assert len({address(pool(MIB)) for _ in range(5)}) == 1


@every_kind
def test_a_block_is_not_reused_under_another_of_the_pools_queues(queue, held_back, kind):
    other = cl.CommandQueue(queue.context)
    pool = kind([queue, other])
    block, result = upload(queue, pool, 1), pool(4096)
    with held_back(other):
        options = {"is_blocking": False} if kind is clpool.SVMPool else {}
        cl.enqueue_copy(other, result, block, **options)
        del block
        newer = [upload(queue, pool, 2) for _ in range(4)]
    assert contents(queue, result) == {1}
    del newer, result
    assert pool.stats().blocks == 0


def test_a_pinned_array_goes_up_and_down_and_lasts_as_long_as_its_views(queue):
    pool = clpool.Pool(queue, limit=4 * MIB)
    up, down = pool.pinned((3, 1000), np.int32), pool.pinned([3, 1000], "i4")
    up[:] = np.arange(1000)
    cla.to_device(queue, up, allocator=pool).get(ary=down)
    row = down[2]
    del up, down
    assert (pool.stats().blocks, pool.stats().requested) == (1, 12000)
    assert pool.pinned((0, 5)).shape == (0, 5)
    with pytest.raises(MemoryError, match="limit"):
        pool.pinned(MIB)
    del pool
    assert list(row) == list(range(1000))


def test_loose_buffers_serve_changing_sizes_with_few_calls_to_the_driver(queue):
    pool = LoosePool(queue)
    for size in np.exp2(np.random.default_rng(1).uniform(12, 22, 2000)).astype(int):
        assert size <= pool(size).size <= 2 * size
    stats = pool.stats()
    assert stats.driver_allocations < 40 and stats.peak_reserved < 16 * MIB


@pytest.mark.parametrize("option", ["whole_buffers", "loose_sizes"])
def test_whole_buffers_have_sub_regions(queue, option):
    block = upload(queue, clpool.Pool(queue, **{option: True}), 5)
    assert contents(queue, block.get_sub_region(0, 16)) == {5}


def test_mistakes_are_named(queue):
    foreign = cl.CommandQueue(cl.Context(queue.context.devices))
    pool = clpool.Pool(queue)
    for error, words, mistake in [
        (TypeError, "CommandQueue, not Context", lambda: clpool.Pool(queue.context)),
        (ValueError, "needs a queue", lambda: clpool.Pool([])),
        (ValueError, "one context", lambda: clpool.Pool([queue, foreign])),
        (ValueError, "limit cannot be 0", lambda: clpool.Pool(queue, limit=0)),
        (ValueError, "limit cannot be -1", lambda: clpool.Pool(queue, limit=-1)),
        (TypeError, "integer", lambda: clpool.Pool(queue, limit=1e9)),
        (TypeError, "integer", lambda: pool(1e3)),
        (ValueError, "size cannot be -1", lambda: pool(-1)),
        (ValueError, "length cannot be -2", lambda: pool.pinned((-2, -2))),
        (TypeError, "Python objects", lambda: pool.pinned(2, [("a", "O")])),
        (TypeError, "cannot be copied", lambda: copy.copy(pool)),
    ]:
        with pytest.raises(error, match=words):
            mistake()


def test_a_program_exits_cleanly_with_everything_alive():
    program = """if True:
        import clpool, pyopencl as cl
        queue = cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()[:1]))
        pool = clpool.Pool(queue)
        kept = [pool(100) for _ in range(3)][1:]
    """
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
