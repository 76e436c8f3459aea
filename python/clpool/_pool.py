"""Pools, as PyOpenCL allocators."""

import gc
import math
from functools import partial
from typing import Any, Callable, Sequence, SupportsIndex, TypeVar

import numpy as np
import pyopencl as cl
from numpy.typing import DTypeLike, NDArray

from ._library import Span, Stats, create, failure, handle, natural, on_death, stats_of
from ._native import ffi, lib

Result = TypeVar("Result")

_lend = lib.lender_lend
_wrap: Callable[[int, bool], Any] = cl.Buffer.from_int_ptr


def _destroy(lender: Any, pool: Any, _queues: object) -> None:
    lib.lender_destroy(lender)
    lib.clp_pool_destroy(pool)


class BasePool:
    """What Pool and SVMPool share."""

    def __init__(
        self,
        queue: cl.CommandQueue | Sequence[cl.CommandQueue],
        *,
        limit: int | None = None,
        loose_sizes: bool | None = None,
        whole_buffers: bool = False,
    ) -> None:
        """Makes a pool for memory that is used on `queue`, or on any in a list of queues.

        `limit` is the most bytes to hold from the driver. With `loose_sizes`, the default on a GPU,
        a buffer may be up to twice as large as asked, which makes reusing it faster. With that or
        `whole_buffers` no buffer is a sub-buffer, so each can have sub-regions and images.
        """
        self._queues = list(queue) if isinstance(queue, Sequence) else [queue]
        handles = [handle(each, cl.CommandQueue) for each in self._queues]
        if not handles:
            raise ValueError("a pool needs a queue")
        first = self._queues[0]
        if any(each.context != first.context for each in self._queues):
            raise ValueError("a pool's queues must all be of one context")
        if limit is not None and natural(limit, "a limit") == 0:
            raise ValueError("a limit cannot be 0; None means no limit")

        join = cl.CommandQueue(first.context, first.device) if len(handles) > 1 else None
        self._queues += [join] if join else []
        self._user = ffi.NULL if join else handles[0]  # the queue to allocate on
        if loose_sizes is None:
            loose_sizes = bool(first.device.type & cl.device_type.GPU) and not whole_buffers
        config = {
            "flags": lib.CLP_MEM_LOOSE_SIZE if loose_sizes else 0,
            "limit": limit or 0,
            "whole_buffers": bool(whole_buffers),
            "svm_grain": lib.CLP_SVM_FASTEST,
        }
        context = first.context
        self._pool = create(
            lib.clp_pool_create, handle(context, cl.Context), ffi.new("clp_pool_config *", config)
        )
        self._lender = lib.lender_create(
            self._pool, handles, len(handles), handle(join, cl.CommandQueue) if join else ffi.NULL
        )
        if not self._lender:
            lib.clp_pool_destroy(self._pool)
            raise failure(cl.status_code.OUT_OF_HOST_MEMORY)
        on_death(self, _destroy, self._lender, self._pool, self._queues)

    def __reduce__(self) -> str:
        raise TypeError("a pool cannot be copied or pickled")

    def stats(self) -> Stats:
        """The counters of clp_stats, such as `requested`, `reserved` and `peak_reserved`."""
        lib.lender_collect(self._lender)
        stats = ffi.new("clp_stats *")
        lib.clp_pool_get_stats(self._pool, stats)
        return stats_of(stats)

    def trim(self, keep: int = 0) -> int:
        """Waits for the queues, and gives back idle memory until at most `keep` bytes are held.

        Returns the bytes given back.
        """
        keep, given = natural(keep, "the bytes to keep"), 0
        for _ in range(2):  # the first round leaves markers behind the newest frees
            self._finish()
            lib.lender_collect(self._lender)
            given += lib.clp_pool_trim(self._pool, keep)
        return given

    def pinned(
        self, shape: SupportsIndex | Sequence[SupportsIndex], dtype: DTypeLike = float
    ) -> NDArray[Any]:
        """Like numpy.empty, but in page-locked memory, which a GPU copies faster."""
        element = np.dtype(dtype)
        if element.hasobject:
            raise TypeError(f"pinned memory cannot hold Python objects, as {element} does")
        given = shape if isinstance(shape, Sequence) else [shape]
        lengths = [natural(length, "a length") for length in given]
        size = natural(math.prod(lengths) * element.itemsize, "a size") or 1
        allocate = partial(create, lib.clp_pinned_alloc, self._pool, size, 0)
        return np.ndarray(lengths, element, self._block(size, allocate, lib.clp_pinned_free))

    def _finish(self) -> None:
        for queue in self._queues:
            queue.finish()

    def _retrying(self, allocate: Callable[[], Result]) -> Result:
        """Before it gives up for lack of memory, frees more and more of what is dead."""
        for attempt in range(3):
            try:
                return allocate()
            except MemoryError:
                if attempt == 1:
                    gc.collect()
                elif attempt == 2:  # some drivers count a command as a holder of its buffers
                    self._finish()
                lib.lender_collect(self._lender)
        return allocate()

    def _block(self, size: int, allocate: Callable[[], Any], free: Any) -> NDArray[np.uint8]:
        """New memory as bytes. It is freed when the last array that views it dies."""
        pointer = self._retrying(allocate)
        span = Span(pointer, size)
        on_death(span, self._free, free, pointer)
        return span.bytes()

    def _free(self, free: Any, pointer: Any) -> None:
        if queue := lib.lender_join(self._lender):
            free(self._pool, queue, pointer)


class Pool(BasePool):
    """An allocator of buffers, for the `allocator` argument of PyOpenCL's arrays."""

    def __call__(self, size: SupportsIndex) -> cl.Buffer:
        """A buffer of at least `size` bytes. It returns to the pool after its last use."""
        try:  # every array comes this way, so the size is checked only if it fails
            number = _lend(self._lender, size)
        except (TypeError, OverflowError):
            number = -1
        if number < 0:
            number = self._retrying(partial(self._lend_or_raise, natural(size, "a size") or 1))
        buffer: cl.Buffer = _wrap(number, False)
        return buffer

    def _lend_or_raise(self, size: int) -> int:
        buffer: int = _lend(self._lender, size)
        if buffer < 0:
            raise failure(buffer)
        return buffer


class SVMPool(BasePool):
    """An allocator of shared virtual memory, for the `allocator` argument of PyOpenCL's arrays."""

    def __call__(self, size: SupportsIndex) -> "cl.SVM[NDArray[np.uint8]]":
        """A block of `size` bytes, or of 1 for 0. It returns to the pool after its last use."""
        count = natural(size, "a size") or 1
        allocate = partial(create, lib.clp_svm_alloc, self._pool, self._user, count, 0)
        return cl.SVM(self._block(count, allocate, lib.clp_svm_free))
