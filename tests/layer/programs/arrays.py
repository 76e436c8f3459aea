"""PyOpenCL array code. Usage: arrays.py [ROUNDS [ELEMENTS]]

With ELEMENTS 0, each round has a new size between 4 KiB and 64 MiB. If ARRAYS_MEMORY_POOL is set,
the arrays come from PyOpenCL's own pool.
"""

import hashlib
import os
import sys
import time

import numpy as np
import pyopencl as cl
import pyopencl.array as cla
from pyopencl.tools import ImmediateAllocator, MemoryPool

rounds = int(sys.argv[1]) if len(sys.argv) > 1 else 20
elements = int(sys.argv[2]) if len(sys.argv) > 2 else 65536
queue = cl.CommandQueue(cl.create_some_context(interactive=False))
pool = MemoryPool(ImmediateAllocator(queue)) if "ARRAYS_MEMORY_POOL" in os.environ else None
start = np.arange(elements or 1024, dtype=np.uint32)


def step(x, y):
    return x * y + (x + y) * np.uint32(3), y + x * x


def run(x, y, count):
    for _ in range(count):
        x, y = step(x, y)
    return x


def run_changing_sizes(count):
    for size in np.exp2(np.random.default_rng(1).uniform(10, 24, count)).astype(int):
        x = cla.empty(queue, int(size), np.uint32, allocator=pool).fill(5)
        x = (x + x) * x * np.uint32(3)
    return x


a, b = (cla.to_device(queue, host.copy(), allocator=pool) for host in (start, start[::-1]))
assert np.array_equal(run(a, b, 5).get(), run(start, start[::-1], 5))
if not elements:
    assert (run_changing_sizes(1).get() == 150).all()
began = time.perf_counter()
result = (run(a, b, rounds) if elements else run_changing_sizes(rounds)).get()
print(f"seconds: {time.perf_counter() - began}", file=sys.stderr)
print(hashlib.sha256(result.tobytes()).hexdigest())
