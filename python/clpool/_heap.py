"""Heaps: linked objects that both the host and kernels allocate."""

from contextlib import contextmanager
from functools import partial
from typing import Any, Iterator, SupportsIndex

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray

from ._library import Span, Stats, check, create, handle, natural, on_death, stats_of
from ._native import ffi, lib
from ._pool import BasePool


def _destroy(heap: Any, _pool: BasePool) -> None:
    lib.clp_heap_destroy(heap, ffi.NULL)


class Heap:
    """A span of a pool's memory, whose objects link to each other by 32-bit offsets: refs.

    Each call acts after the commands in its `queue`, which by default is the pool's first.
    """

    def __init__(self, pool: BasePool, capacity: SupportsIndex) -> None:
        if not isinstance(pool, BasePool):
            raise TypeError(f"expected a clpool.Pool, not {type(pool).__name__}")
        self._pool = pool
        size = natural(capacity, "a capacity")
        self._heap = pool._retrying(partial(create, lib.clp_heap_create, pool._pool, size))
        on_death(self, _destroy, self._heap, pool)

    def __reduce__(self) -> str:
        raise TypeError("a heap cannot be copied or pickled")

    def _queue(self, queue: cl.CommandQueue | None = None) -> Any:
        return handle(self._pool._queues[0] if queue is None else queue, cl.CommandQueue)

    @contextmanager
    def map(
        self, *, write: bool = True, queue: cl.CommandQueue | None = None
    ) -> Iterator[NDArray[np.uint8]]:
        """Gives the heap's bytes, indexed by ref. Use them only inside the `with`."""
        flags = cl.map_flags.READ | (cl.map_flags.WRITE if write else 0)
        base = create(lib.clp_heap_map, self._heap, self._queue(queue), flags)
        memory = Span(base, self.stats().capacity, self).bytes()
        if not write:
            memory.flags.writeable = False
        try:
            yield memory
        finally:
            memory.flags.writeable = False  # a later write would be lost
            check(lib.clp_heap_unmap(self._heap, self._queue(queue)))

    def alloc(self, size: SupportsIndex, align: SupportsIndex = 0) -> int:
        """The ref of a new block, while mapped for writing. An alignment of 0 means 128."""
        request = natural(size, "a size"), natural(align, "an alignment")
        return int(create(lib.clp_heap_alloc, self._heap, *request))

    def free(self, ref: SupportsIndex) -> None:
        """Frees a block, while mapped for writing."""
        check(lib.clp_heap_free(self._heap, natural(ref, "a ref")))

    def bind(self, kernel: cl.Kernel, index: int, *, queue: cl.CommandQueue | None = None) -> None:
        """Makes the heap an argument of `kernel`, for one launch."""
        check(lib.clp_heap_bind(self._heap, self._queue(queue), handle(kernel, cl.Kernel), index))

    def grow(self, capacity: SupportsIndex) -> None:
        """Makes room, while not mapped. Every ref stays valid."""
        size = natural(capacity, "a capacity")
        self._pool._retrying(lambda: check(lib.clp_heap_grow(self._heap, self._queue(), size)))

    def stats(self) -> Stats:
        """The counters of clp_heap_stats, such as `blocks`, `used` and `refused`."""
        stats = ffi.new("clp_heap_stats *")
        check(lib.clp_heap_get_stats(self._heap, self._queue(), stats))
        return stats_of(stats)
