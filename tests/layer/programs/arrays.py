"""PyOpenCL array code, with no memory pool of its own. Usage: arrays.py [ROUNDS [ELEMENTS]]"""

import hashlib
import sys
import time

import numpy as np
import pyopencl as cl
import pyopencl.array as cla

rounds = int(sys.argv[1]) if len(sys.argv) > 1 else 20
elements = int(sys.argv[2]) if len(sys.argv) > 2 else 65536
queue = cl.CommandQueue(cl.create_some_context(interactive=False))
start = np.arange(elements, dtype=np.uint32)


def step(x, y):
    return x * y + (x + y) * np.uint32(3), y + x * x


def run(x, y, count):
    for _ in range(count):
        x, y = step(x, y)
    return x


a, b = cla.to_device(queue, start), cla.to_device(queue, start[::-1].copy())
assert np.array_equal(run(a, b, 5).get(), run(start, start[::-1], 5))
began = time.perf_counter()
result = run(a, b, rounds).get()
print(f"seconds: {time.perf_counter() - began}", file=sys.stderr)
print(hashlib.sha256(result.tobytes()).hexdigest())
