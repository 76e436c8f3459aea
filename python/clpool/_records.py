"""Layouts from NumPy's structured types, and programs with their accessors."""

import math
import warnings
from typing import Any, Iterable, Iterator, Literal, Sequence, get_args

import numpy as np
import pyopencl as cl
from numpy.typing import DTypeLike, NDArray
from pyopencl import cltypes

from ._library import check, create, failure, from_c, handle, natural, on_death, to_c
from ._native import ffi, lib

Kind = Literal["natural", "reordered", "packed", "tight", "tiled"]

# By NumPy's kind and size. A bool is its byte, and a date or a duration its count.
TYPES = {
    **{"i1": "char", "i2": "short", "i4": "int", "i8": "long", "M8": "long", "m8": "long"},
    **{"u1": "uchar", "u2": "ushort", "u4": "uint", "u8": "ulong", "b1": "uchar"},
    **{"f2": "half", "f4": "float", "f8": "double", "c8": "float2", "c16": "double2"},
}


def _members(record: np.dtype[Any]) -> Iterator[tuple[str, np.dtype[Any], tuple[int, ...]]]:
    """Each field's name, the type of its elements, and its shape."""
    for name in record.names or ():
        element, shape = record[name], tuple[int, ...]()
        while element.subdtype:
            element, shape = element.base, shape + element.shape
        yield name, element, shape


def _is_record(element: np.dtype[Any]) -> bool:
    return element.names is not None and element not in cltypes.vec_type_to_scalar_and_count


def _opencl_type(name: str, element: np.dtype[Any]) -> tuple[str, int]:
    """The type that holds an element, and how many of that type it takes: 0 means just one."""
    if element in cltypes.vec_type_to_scalar_and_count:
        scalar, lanes = cltypes.vec_type_to_scalar_and_count[element]
        return f"{_opencl_type(name, scalar)[0]}{lanes}", 0
    if element.kind in "SV":
        return "char" if element.kind == "S" else "uchar", element.itemsize
    if f"{element.kind}{element.itemsize}" not in TYPES:
        raise TypeError(f"field '{name}' is of type {element}, which OpenCL has no match for")
    return TYPES[f"{element.kind}{element.itemsize}"], 0


def _without_padding(record: np.dtype[Any]) -> np.dtype[Any]:
    return np.dtype(
        [
            (name, _without_padding(element) if _is_record(element) else element, shape)
            for name, element, shape in _members(record)
        ]
    )


def _copy_fields(to: NDArray[Any], source: NDArray[Any], prefix: str = "") -> None:
    """Copies by name, where NumPy would copy by position, and refuses to lose anything."""
    if set(source.dtype.names or ()) != set(to.dtype.names or ()):
        raise ValueError(f"expected the fields {to.dtype.names}, not {source.dtype.names}")
    for name, element, _ in _members(to.dtype):
        if source[name].shape != to[name].shape:
            raise ValueError(
                f"field '{prefix}{name}' is {source.dtype[name]}, not {to.dtype[name]}"
            )
        if _is_record(element):
            _copy_fields(to[name], source[name], f"{prefix}{name}_")
        elif np.can_cast(source[name].dtype, element):
            to[name] = source[name]
        else:
            raise TypeError(f"field '{prefix}{name}' is {source[name].dtype}, not {element}")


class Layout:
    """A structured type, laid out in one of five ways.

    Kernels call it `name`, and a nested field `outer_inner`. Only the names, types and order of
    `fields` count, not its own offsets. The fields named in `keep_aligned` stay fit for atomics.
    """

    def __init__(
        self, name: str, fields: DTypeLike, kind: Kind, *, keep_aligned: Iterable[str] = ()
    ) -> None:
        self._declared = np.dtype(fields)
        if not self._declared.names:
            raise TypeError(f"a layout needs a structured type with fields, not {self._declared}")
        if kind not in get_args(Kind):
            raise ValueError(f"{kind!r} is none of the layouts {', '.join(get_args(Kind))}")
        aligned = {keep_aligned} if isinstance(keep_aligned, str) else set(keep_aligned)
        self._kind = kind
        self._layout = self._create(name, kind, aligned)
        info = lib.clp_layout_describe(self._layout)
        self.size: int = info.size  #: bytes in a record
        self.align: int = info.align  #: what the first record's address must be a multiple of

        # Conversions pass through the one layout that NumPy can always describe.
        self._packed = self._create(name, "packed", set())
        self._packed_dtype = _without_padding(self._declared)

    def __reduce__(self) -> str:
        raise TypeError("a layout cannot be copied or pickled; make another from its fields")

    def _create(self, name: str, kind: str, aligned: set[str]) -> Any:
        alive: list[Any] = []  # what the table points to
        names = set()

        def keep(value: Any) -> Any:
            alive.append(value)
            return value

        def table(record: np.dtype[Any], prefix: str) -> Any:
            rows = []
            for field, element, shape in _members(record):
                names.add(whole := prefix + field)
                if element.itemsize == 0 or 0 in shape:
                    raise ValueError(f"field '{whole}' is empty")
                row = {"name": keep(to_c(field)), "keep_aligned": whole in aligned}
                length = 0
                if _is_record(element):
                    members = table(element, whole + "_")
                    row.update(fields=members, num_fields=len(members))
                else:
                    type_name, length = _opencl_type(whole, element)
                    row.update(type=keep(to_c(type_name)), big_endian=element.str[0] == ">")
                row["count"] = math.prod(shape) * (length or 1) if shape or length else 0
                rows.append(row)
            return keep(ffi.new("clp_field[]", rows))

        rows = table(self._declared, "")
        if aligned - names:
            raise ValueError(f"{name} has no field {min(aligned - names)!r} to keep aligned")
        number = getattr(lib, f"CLP_LAYOUT_{kind.upper()}")
        layout = create(lib.clp_layout_create, to_c(name), number, rows, len(rows), 0)
        on_death(self, lib.clp_layout_destroy, layout)
        return layout

    @property
    def dtype(self) -> np.dtype[Any]:
        """The structured type with this layout's offsets and size, to view its bytes in place.

        Raises ValueError where the layout takes records apart: in tiles, and in some arrays of
        nested records.
        """
        if self._kind == "tiled":
            raise ValueError("tiles are no array of records, so they have no dtype; use unpack()")
        return self._structure(self._place(self._declared, "", 0), 0, self.size)

    def _place(self, record: np.dtype[Any], prefix: str, index: int) -> list[tuple[str, Any, int]]:
        """The name, type and offset of each member of one of a nested record's instances."""
        placed = []
        for name, element, shape in _members(record):
            whole, count = prefix + name, math.prod(shape)
            if _is_record(element):
                members = self._place(element, whole + "_", index * count)
                start = min(offset for _, _, offset in members)
                size = max(offset + each.itemsize for _, each, offset in members) - start
                if count > 1:
                    second = self._place(element, whole + "_", index * count + 1)
                    steps = {after[2] - before[2] for before, after in zip(members, second)}
                    if len(steps) > 1 or min(steps) < size:
                        raise ValueError(
                            f"'{whole}' is taken apart, so it has no dtype; use unpack()"
                        )
                    size = min(steps)
                element = self._structure(members, start, size)
            else:
                first = index * count * (_opencl_type(whole, element)[1] or 1)
                offset = ffi.new("size_t *")
                check(lib.clp_layout_offset(self._layout, to_c(whole), 0, first, offset))
                start = offset[0]
            placed.append((name, np.dtype((element, shape)), start))
        return placed

    @staticmethod
    def _structure(members: list[tuple[str, Any, int]], start: int, size: int) -> np.dtype[Any]:
        names, formats, offsets = zip(*members)
        relative = [offset - start for offset in offsets]
        return np.dtype({"names": names, "formats": formats, "offsets": relative, "itemsize": size})

    def nbytes(self, count: int) -> int:
        """What to allocate for `count` records: whole tiles, and whole 4-byte words."""
        return int(lib.clp_layout_bytes(self._layout, natural(count, "a count of records")))

    def pack(self, array: NDArray[Any]) -> NDArray[np.uint8]:
        """The bytes of these records in this layout. Fields are matched by name."""
        array = np.ravel(array)
        if not array.dtype.names:
            raise ValueError(
                f"expected the fields {self._declared.names}, not a plain array of {array.dtype}"
            )
        packed = np.zeros(lib.clp_layout_bytes(self._packed, len(array)), np.uint8)
        _copy_fields(np.frombuffer(packed.data, self._packed_dtype, len(array)), array)
        data = np.zeros(self.nbytes(len(array)), np.uint8)
        _convert(self._layout, data, self._packed, packed, len(array))
        return data

    def unpack(self, data: Any, count: int) -> NDArray[Any]:
        """The first `count` records in the bytes of `data`, as the type given at the start."""
        source = np.frombuffer(data, np.uint8)
        whole = self.nbytes(count)
        needed = whole if self._kind == "tiled" else count * self.size
        if len(source) < needed:
            raise ValueError(f"{count} records take {needed} bytes, but there are {len(source)}")
        packed = np.empty(lib.clp_layout_bytes(self._packed, count), np.uint8)
        _convert(self._packed, packed, self._layout, source, count)
        array = np.zeros(count, self._declared)
        _copy_fields(array, np.frombuffer(packed.data, self._packed_dtype, count))
        return array


def _convert(to_layout: Any, to: NDArray[Any], layout: Any, data: NDArray[Any], count: int) -> None:
    if count:
        pointers = ffi.from_buffer(to), ffi.from_buffer(data)
        check(lib.clp_layout_convert(to_layout, pointers[0], layout, pointers[1], count))


def build(
    context: cl.Context,
    source: str,
    layouts: Layout | Iterable[Layout] = (),
    options: str | Sequence[str] = "",
) -> cl.Program:
    """Builds `source` with the macros of <clpool/access.h>, for these layouts.

    A failure raises Error with the compiler's log. Otherwise any log is a CompilerWarning.
    """
    layouts = [layouts] if isinstance(layouts, Layout) else list(layouts)
    if not all(isinstance(layout, Layout) for layout in layouts):
        raise TypeError("each of the layouts must be a clpool.Layout")
    table = ffi.new("clp_layout *[]", [layout._layout for layout in layouts])
    flags = to_c(options if isinstance(options, str) else " ".join(options))
    config = {
        "layouts": table if layouts else ffi.NULL,
        "num_layouts": len(table),
        "options": flags,
    }
    log, status = ffi.new("char **"), ffi.new("cl_int *")
    program = lib.clp_program_build(
        handle(context, cl.Context),
        to_c(source),
        ffi.new("clp_program_config *", config),
        log,
        status,
    )
    messages = from_c(log[0]).strip()
    lib.free(log[0])
    if not program:
        raise failure(status[0], f"{from_c(lib.clp_last_error())}\n\n{messages}".strip())
    built: cl.Program = cl.Program.from_int_ptr(int(ffi.cast("uintptr_t", program)), False)
    if messages:
        warnings.warn(messages, cl.CompilerWarning, stacklevel=2)
    return built
