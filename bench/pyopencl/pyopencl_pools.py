"""Allocate, launch, finish and free from Python: PyOpenCL's pools beside clpool and the driver.

All contenders launch in the same way, from a raw handle, so they differ only in how they allocate
and free. clpool is called through ctypes, which costs more per call than PyOpenCL's bindings do.
"""

import ctypes
import importlib
import struct
import time
from ctypes import c_char_p, c_int, c_size_t, c_uint, c_void_p
from functools import partial
from typing import Any, Callable, NamedTuple

from suite import Suite

SIZES = {"256 B": 256, "1 MiB": 1 << 20, "128 MiB": 128 << 20}

# The count passes through both ends of the block, so it is right only if the block is usable.
SOURCE = """
kernel void touch(volatile global uint *block, global uint *count, uint last)
{
    block[0] = *count + 1;
    block[last] = block[0];
    *count = block[last];
}
"""


class Way(NamedTuple):
    """A way to get memory of one size. `allocate` returns a raw handle, and what `free` takes."""

    allocate: Callable[[], tuple[int, Any]]
    free: Callable[[Any], object]


def load_clpool(path: str) -> ctypes.CDLL:
    """The library, through which the OpenCL loader's functions are found too."""
    library = ctypes.CDLL(path)
    prototypes: dict[str, list[Any]] = {
        "clp_last_error": [c_char_p],
        "clp_device_select": [c_void_p, c_char_p, c_void_p],
        "clp_pool_create": [c_void_p, c_void_p, c_void_p, c_void_p],
        "clp_pool_destroy": [None, c_void_p],
        "clp_buffer_alloc": [c_void_p, c_void_p, c_void_p, c_size_t, c_void_p],
        "clp_buffer_free": [c_int, c_void_p, c_void_p, c_void_p],
        "clp_svm_alloc": [c_void_p, c_void_p, c_void_p, c_size_t, c_size_t, c_void_p],
        "clp_svm_free": [c_int, c_void_p, c_void_p, c_void_p],
        "clSetKernelArg": [c_int, c_void_p, c_uint, c_size_t, c_void_p],
        "clSetKernelArgSVMPointer": [c_int, c_void_p, c_uint, c_void_p],
    }
    for name, (result, *arguments) in prototypes.items():
        function = getattr(library, name)
        function.restype, function.argtypes = result, arguments
    return library


class Bench:
    def __init__(self, suite: Suite, cl: Any) -> None:
        self.suite, self.cl = suite, cl
        self.library = load_clpool(suite.options.subject)
        selector = (suite.options.device or "").encode()
        device = self.checked(self.library.clp_device_select(selector, None))
        self.device = cl.Device.from_int_ptr(device)
        self.context = cl.Context([self.device])
        self.queue = cl.CommandQueue(self.context)
        self.program = cl.Program(self.context, SOURCE).build(cache_dir=False)
        self.count = cl.Buffer(self.context, cl.mem_flags.READ_WRITE, 4)
        suite.device_name = self.device.name
        print(f"bench-pyopencl on {self.device.name}, with PyOpenCL {cl.VERSION_TEXT}")

    def checked(self, handle: int | None) -> int:
        return handle or self.suite.fail(self.library.clp_last_error().decode(errors="replace"))

    def has_svm(self) -> bool:
        try:
            return hasattr(self.cl.tools, "SVMPool") and self.device.svm_capabilities != 0
        except self.cl.Error:  # a device from before OpenCL 2.0
            return False

    def pooled(self, allocate: Callable[[], int | None], free: Callable[[int], int]) -> Way:
        def take() -> tuple[int, int]:
            handle = self.checked(allocate())
            return handle, handle

        return Way(take, lambda handle: self.checked(free(handle) == 0))

    def buffer_ways(self, pool: int, size: int) -> dict[str, Way]:
        cl, library, queue = self.cl, self.library, self.queue.int_ptr
        create = partial(cl.Buffer, self.context, cl.mem_flags.READ_WRITE, size)
        bins = cl.tools.MemoryPool(cl.tools.ImmediateAllocator(self.queue))
        return {
            "kept buffer": kept(create(), "int_ptr"),
            "driver": owned(create, "int_ptr"),
            "PyOpenCL MemoryPool": owned(partial(bins, size), "int_ptr"),
            "clpool": self.pooled(
                partial(library.clp_buffer_alloc, pool, queue, size, None),
                partial(library.clp_buffer_free, pool, queue),
            ),
        }

    def svm_ways(self, pool: int, size: int) -> dict[str, Way]:
        cl, library, queue = self.cl, self.library, self.queue.int_ptr
        create = partial(cl.SVMAllocation, self.context, size, 0, cl.svm_mem_flags.READ_WRITE)
        bins = cl.tools.SVMPool(cl.tools.SVMAllocator(self.context, queue=self.queue))
        return {
            "kept SVM": kept(create(), "svm_ptr"),
            "driver": owned(create, "svm_ptr"),
            "PyOpenCL SVMPool": owned(partial(bins, size), "svm_ptr"),
            "clpool": self.pooled(
                partial(library.clp_svm_alloc, pool, queue, size, 0, None),
                partial(library.clp_svm_free, pool, queue),
            ),
        }

    def cycle(self, way: Way, kernel: Any, set_block: Callable[[int], int]) -> float:
        """Microseconds a cycle, over as many as fit in a moment."""
        cl, queue = self.cl, self.queue
        cl.enqueue_copy(queue, self.count, bytes(4))
        duration = 0.002 if self.suite.options.quick else 0.05
        cycles, start = 0, time.perf_counter()
        while (seconds := time.perf_counter() - start) < duration or cycles < 2:
            handle, owner = way.allocate()
            if set_block(handle) != 0:
                self.suite.fail("the kernel refused a block")
            cl.enqueue_nd_range_kernel(queue, kernel, (1,), None)
            queue.finish()
            way.free(owner)
            cycles += 1
        counted = bytearray(4)
        cl.enqueue_copy(queue, counted, self.count)
        if counted != struct.pack("I", cycles):
            self.suite.fail(f"the kernel did not count {cycles} cycles")
        return seconds / cycles * 1e6

    def compare(self, title: str, svm: bool, size: int) -> None:
        # A kernel of its own: NVIDIA refuses a cl_mem in an argument that has held an SVM pointer.
        kernel = self.cl.Kernel(self.program, "touch")
        kernel.set_arg(1, self.count)
        kernel.set_arg(2, struct.pack("I", size // 4 - 1))
        library, raw, handle_size = self.library, kernel.int_ptr, ctypes.sizeof(c_void_p)

        def set_block(handle: int) -> int:
            if svm:
                return int(library.clSetKernelArgSVMPointer(raw, 0, handle))
            return int(library.clSetKernelArg(raw, 0, handle_size, ctypes.byref(c_void_p(handle))))

        pool = self.checked(library.clp_pool_create(self.context.int_ptr, None, None))
        ways = self.svm_ways(pool, size) if svm else self.buffer_ways(pool, size)
        cycles = {name: partial(self.cycle, way, kernel, set_block) for name, way in ways.items()}
        self.suite.compare(title, "us", dict(cycles))
        library.clp_pool_destroy(pool)


def kept(memory: Any, handle: str) -> Way:
    return Way(lambda: (getattr(memory, handle), memory), lambda memory: None)


def owned(create: Callable[[], Any], handle: str) -> Way:
    def take() -> tuple[int, Any]:
        memory = create()
        return getattr(memory, handle), memory

    return Way(take, lambda memory: memory.release())


def main() -> None:
    suite = Suite("pyopencl", "the path of libclpool.so")
    try:
        importlib.import_module("pyopencl.tools")
    except ImportError:
        print("PyOpenCL was not found, and is left out")
        return
    bench = Bench(suite, importlib.import_module("pyopencl"))
    has_svm = bench.has_svm()
    if not has_svm:
        print("This device or this PyOpenCL has no SVM.")
    for kind in ["buffer", "SVM"] if has_svm else ["buffer"]:
        for label, size in list(SIZES.items())[: 1 if suite.options.quick else None]:
            title = f"From Python: allocate, launch, finish, free; {kind} of {label}"
            if suite.wanted(title) and size + size // 16 <= bench.device.max_mem_alloc_size:
                bench.compare(title, kind == "SVM", size)


if __name__ == "__main__":
    main()
