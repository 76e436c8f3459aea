"""Packed, pooled device memory for PyOpenCL."""

from ._heap import Heap
from ._library import Error, Stats
from ._pool import Pool, SVMPool
from ._records import Layout, build

__all__ = ["Error", "Heap", "Layout", "Pool", "SVMPool", "Stats", "build"]
