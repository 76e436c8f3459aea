"""What calling the C library takes: its errors, handles, text, memory and statistics."""

# Older PyOpenCL has no types.
# mypy: allow-subclassing-any

import operator
import weakref
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, Callable, SupportsIndex

import numpy as np
import pyopencl as cl  # first, so that the library shares PyOpenCL's OpenCL loader
from numpy.typing import NDArray

from ._native import ffi, lib

SIZE_LIMIT = 256 ** ffi.sizeof("size_t")
OUT_OF_MEMORY = {
    cl.status_code.MEM_OBJECT_ALLOCATION_FAILURE,
    cl.status_code.OUT_OF_HOST_MEMORY,
    cl.status_code.OUT_OF_RESOURCES,
    cl.status_code.INVALID_BUFFER_SIZE,
}


class Error(cl.RuntimeError):
    """A failure that is neither a MemoryError nor a ValueError. `code` is OpenCL's error code."""

    code: int = 0
    routine = "clpool"


class OutOfMemory(MemoryError, Error, cl.MemoryError):
    """Programs that catch PyOpenCL's MemoryError catch this too."""

    def is_out_of_memory(self) -> bool:
        return True


def failure(status: int, message: str | None = None) -> Exception:
    """The exception for a call that has just failed on this thread."""
    message = message or from_c(lib.clp_last_error())
    if status == cl.status_code.INVALID_VALUE:
        return ValueError(message)
    error = OutOfMemory(message) if status in OUT_OF_MEMORY else Error(message)
    error.code = status
    return error


def check(status: int) -> None:
    if status != 0:
        raise failure(status)


def create(function: Callable[..., Any], *arguments: object) -> Any:
    """Calls a function whose last parameter is `err`."""
    status = ffi.new("int32_t *")
    result = function(*arguments, ffi.cast("void *", status))
    check(status[0])
    return result


def on_death(owner: object, function: Callable[..., object], *arguments: object) -> None:
    """Calls the function when `owner` dies, and keeps the arguments alive until then.

    Unlike __del__, that holds even if they all die in one cycle. Nothing is called when the
    interpreter exits, since other threads may still be using the memory.
    """
    finalizer: Any = weakref.finalize(owner, function, *arguments)
    finalizer.atexit = False


def handle(value: Any, kind: type) -> Any:
    """The OpenCL handle of a PyOpenCL object."""
    if not isinstance(value, kind):
        raise TypeError(f"expected a pyopencl.{kind.__name__}, not {type(value).__name__}")
    return ffi.cast("void *", getattr(value, "int_ptr"))


def natural(value: SupportsIndex, what: str) -> int:
    number = operator.index(value)
    if not 0 <= number < SIZE_LIMIT:
        raise ValueError(f"{what} cannot be {number}")
    return number


def to_c(text: str) -> Any:
    if not isinstance(text, str):
        raise TypeError(f"expected a str, not {type(text).__name__}")
    if "\0" in text:
        raise ValueError(f"there is a NUL character in {text[:60]!r}")
    return ffi.new("char[]", text.encode())


def from_c(text: Any) -> str:
    return str(ffi.string(text), errors="replace") if text else ""


class Span:
    """Memory that NumPy can view. Every array made from it keeps it and its owner alive."""

    def __init__(self, pointer: Any, size: int, owner: object = None) -> None:
        self._owner = owner
        data = (int(ffi.cast("uintptr_t", pointer)), False)
        self.__array_interface__ = {"version": 3, "data": data, "shape": (size,), "typestr": "|u1"}

    def bytes(self) -> NDArray[np.uint8]:
        return np.asarray(self)


class Stats(SimpleNamespace):
    """A snapshot, with an attribute for each counter of the C library's struct."""

    if TYPE_CHECKING:

        def __getattribute__(self, name: str) -> int:
            raise NotImplementedError


def stats_of(struct: Any) -> Stats:
    return Stats(**{name: getattr(struct, name) for name in dir(struct) if name != "spare"})
