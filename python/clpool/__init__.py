"""Packed, pooled device memory for PyOpenCL."""

from ._library import Error, Stats
from ._pool import Pool, SVMPool
from ._records import Layout, build

__all__ = ["Error", "Layout", "Pool", "SVMPool", "Stats", "build"]
