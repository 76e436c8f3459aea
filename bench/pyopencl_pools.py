"""PyOpenCL's arrays, with its own pools beside clpool's, and with no pool."""

import ctypes
import importlib
import itertools
import random
import time
from functools import partial
from typing import Any, Callable, Iterator

from suite import Suite

MIB = 1 << 20


def optional(module: str, name: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError:
        print(f"{name} was not found, and is left out")
        return None


def peak_mib(pool: Any) -> float:
    return float(pool.stats().peak_reserved / MIB)


class Bench:
    def __init__(self, suite: Suite, clpool: Any) -> None:
        self.suite, self.clpool = suite, clpool
        self.np, self.cl, self.arrays, self.tools = map(
            importlib.import_module, ["numpy", "pyopencl", "pyopencl.array", "pyopencl.tools"]
        )
        self.device = self.choose_device()
        suite.device_name = self.device.name
        print(f"bench-pyopencl on {self.device.name}, with PyOpenCL {self.cl.VERSION_TEXT}")

    def choose_device(self) -> Any:
        """The device that the suites in C use."""
        library = ctypes.CDLL(self.suite.options.subject)
        library.clp_device_select.restype = ctypes.c_void_p
        library.clp_last_error.restype = ctypes.c_char_p
        device = library.clp_device_select((self.suite.options.device or "").encode(), None)
        return self.cl.Device.from_int_ptr(
            device or self.suite.fail(library.clp_last_error().decode(errors="replace"))
        )

    def has_svm(self) -> bool:
        try:
            return hasattr(self.tools, "SVMPool") and self.device.svm_capabilities != 0
        except self.cl.Error:  # a device from before OpenCL 2.0
            return False

    def ones(self, queue: Any, allocator: Any, length: int) -> Any:
        return self.arrays.empty(queue, length, "f4", allocator=allocator).fill(1)

    def rounds(self, queue: Any, arrays: Iterator[Any], steps: int) -> Iterator[float]:
        """Microseconds for (a * 2 + a) * a, over `steps` more arrays in each round."""
        while True:
            start = time.perf_counter()
            for a in itertools.islice(arrays, steps):
                result = None  # as if the last one had been used, and dropped
                result = (a * 2 + a) * a
            queue.finish()
            seconds = time.perf_counter() - start
            if result is None or not (result.get() == 3).all():
                self.suite.fail("the result is wrong")
            a = result = None
            yield seconds / steps * 1e6

    def compare(self, title: str, svm: bool, arrays: Callable[[Any, Any], Iterator[Any]]) -> None:
        if not self.suite.wanted(title):
            return
        # A context of its own: PyOpenCL keeps kernels in it, and NVIDIA refuses a cl_mem in an
        # argument that has held an SVM pointer.
        queue = self.cl.CommandQueue(self.cl.Context([self.device]))
        if svm:
            theirs = self.tools.SVMPool(self.tools.SVMAllocator(queue.context, queue=queue))
        else:
            theirs = self.tools.MemoryPool(self.tools.ImmediateAllocator(queue))
        name = f"PyOpenCL {type(theirs).__name__}"
        allocators = {name: theirs} if svm else {name: theirs, "no pool": None}
        held = {name: lambda: theirs.managed_bytes / MIB}
        on_gpu = self.device.type & self.cl.device_type.GPU
        if self.clpool:
            ours = {"clpool": (self.clpool.SVMPool if svm else self.clpool.Pool)(queue)}
            if on_gpu and not svm:
                ours["clpool, exact sizes"] = self.clpool.Pool(queue, loose_sizes=False)
            allocators |= ours
            held |= {name: partial(peak_mib, pool) for name, pool in ours.items()}

        steps = 3 if self.suite.options.quick else 200 if on_gpu else 20
        runs = {
            name: self.rounds(queue, arrays(queue, allocator), steps).__next__
            for name, allocator in allocators.items()
        }
        self.suite.compare(title, "us", dict(runs))
        self.suite.compare(f"{title}: memory held", "MiB", held)

    def one_size(self, queue: Any, allocator: Any) -> Iterator[Any]:
        return itertools.repeat(self.ones(queue, allocator, 4 * MIB // 4))

    def many_sizes(self, queue: Any, allocator: Any) -> Iterator[Any]:
        """Every contender gets the same sizes, spread evenly on a logarithmic scale."""
        seeded = random.Random(1)
        while True:
            yield self.ones(queue, allocator, int(2 ** seeded.uniform(10, 24)))


def main() -> None:
    suite = Suite("pyopencl", "the path of libclpool.so, which chooses the device", rounds=31)
    if not optional("pyopencl", "PyOpenCL"):
        return
    bench = Bench(suite, optional("clpool", "python-clpool"))
    bench.compare("(a * 2 + a) * a, on buffers of 4 MiB", False, bench.one_size)
    bench.compare("(a * 2 + a) * a, on buffers of 4 KiB to 64 MiB", False, bench.many_sizes)
    if bench.has_svm():
        bench.compare("(a * 2 + a) * a, on SVM of 4 MiB", True, bench.one_size)


if __name__ == "__main__":
    main()
