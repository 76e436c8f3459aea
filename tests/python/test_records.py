import struct

import numpy as np
import pyopencl as cl
import pytest
from pyopencl import cltypes

import clpool

KINDS = ["natural", "reordered", "packed", "tight", "tiled"]
NODE = np.dtype([("tag", "u1"), ("key", "u8"), ("value", "u4")])
INNER = np.dtype([("flag", "?"), ("x", "f8", (2,))])
EVERYTHING = np.dtype(
    [
        ("name", "S5"),
        ("port", ">u2"),
        ("inner", INNER),
        ("grid", "i2", (2, 3)),
        ("z", "c8"),
        ("small", "f2"),
        ("colour", cltypes.uchar4),
        ("when", "M8[s]"),
        ("one", "u1", (1,)),
    ]
)


def random_records(dtype, count):
    data = np.random.default_rng(count).integers(0, 2, count * dtype.itemsize, np.uint8)
    return data.view(dtype)


def test_sizes_are_those_of_the_manual():
    assert [clpool.Layout("Node", NODE, kind).size for kind in KINDS] == [24, 16, 13, 13, 13]


def test_natural_is_what_numpy_aligns_and_packed_what_struct_packs():
    assert clpool.Layout("Node", NODE, "natural").dtype == np.dtype(NODE.descr, align=True)
    nested = [("tag", "u1"), ("items", [("x", "f8"), ("y", "u1")], (3,))]
    assert clpool.Layout("Nested", nested, "natural").dtype == np.dtype(nested, align=True)
    fields = [("a", "u1"), ("b", ">u4"), ("c", "<i2")]
    data = clpool.Layout("R", fields, "packed").pack(np.array([(1, 2, -3)], fields))
    assert data.tobytes() == b"\1" + struct.pack(">I", 2) + struct.pack("<h", -3) + b"\0"


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("count", [0, 1, 131])
def test_records_survive_packing_and_show_through_the_dtype(kind, count):
    layout = clpool.Layout("All", EVERYTHING, kind)
    records = random_records(EVERYTHING, 2 * count)[::2]
    data = layout.pack(records)
    assert len(data) == layout.nbytes(count)
    assert np.array_equal(layout.unpack(data.tobytes(), count), records)
    if kind != "tiled":
        assert np.array_equal(np.frombuffer(data, layout.dtype, count).astype(EVERYTHING), records)


def test_arrays_of_nested_records_survive_being_taken_apart():
    fields = np.dtype([("tag", "u1"), ("parts", INNER, (3,))])
    records = random_records(fields, 9)
    for kind in KINDS:
        layout = clpool.Layout("R", fields, kind)
        assert np.array_equal(layout.unpack(layout.pack(records), 9), records)
    for kind in "tight", "tiled":
        with pytest.raises(ValueError, match="use unpack"):
            clpool.Layout("R", fields, kind).dtype


def test_fields_are_matched_by_name():
    layout = clpool.Layout("Node", NODE, "tight")
    other = np.array([(3, 2, 1)], [("value", "u2"), ("key", ">u8"), ("tag", "u1")])
    assert layout.unpack(layout.pack(other), 1).tolist() == [(1, 2, 3)]


def test_a_field_can_be_kept_aligned():
    layout = clpool.Layout("Node", NODE, "packed", keep_aligned=["value"])
    assert (layout.dtype.fields["value"][1], layout.size, layout.align) == (12, 16, 4)


@pytest.mark.parametrize("kind", ["tight", "tiled"])
def test_a_kernel_reads_and_writes_packed_records(queue, kind):
    fields = [("tag", "u1"), ("key", "u8"), ("at", cltypes.float3), ("in", [("n", "i2", (2,))])]
    layout = clpool.Layout("Node", fields, kind)
    records = np.zeros(200, fields)
    records["tag"], records["at"]["z"], records["in"]["n"][:, 1] = np.arange(200), 7, -5
    source = """kernel void add(global void *nodes) {
        const size_t i = get_global_id(0);
        CLP_SET(Node, key, nodes, i, BASE + CLP_GET(Node, tag, nodes, i) +
                (long)CLP_GET(Node, at, nodes, i).z + CLP_GET_AT(Node, in_n, nodes, i, 1));
    }"""
    program = clpool.build(queue.context, source, layout, ["-D", "BASE=(1L<<40)"])
    data = layout.pack(records)
    buffer = clpool.Pool(queue)(len(data))
    cl.enqueue_copy(queue, buffer, data)
    program.add(queue, (200,), None, buffer)
    cl.enqueue_copy(queue, data, buffer)
    records["key"] = 2**40 + np.arange(200) + 2
    assert np.array_equal(layout.unpack(data, 200), records)


def test_a_failed_build_gives_the_log(context):
    with pytest.raises(clpool.Error, match=r"(?s):2:.*first_mistake.*second_mistake") as raised:
        clpool.build(context, "kernel void k() {\nfirst_mistake;\nsecond_mistake; }")
    assert raised.value.code == cl.status_code.BUILD_PROGRAM_FAILURE
    assert isinstance(raised.value, cl.RuntimeError)


def test_mistakes_are_named(context):
    layout = clpool.Layout("Node", NODE, "tight")
    wide = np.zeros(1, [("tag", "u2"), ("key", "u8"), ("value", "u4")])
    shaped = np.zeros(1, [("tag", "u1", (2,)), ("key", "u8"), ("value", "u4")])
    for error, words, mistake in [
        (TypeError, "structured type", lambda: clpool.Layout("R", "f4", "tight")),
        (ValueError, "none of the layouts", lambda: clpool.Layout("R", NODE, "dense")),
        (TypeError, "field 'a'.*U3", lambda: clpool.Layout("R", [("a", "U3")], "tight")),
        (TypeError, "field 'a'.*object", lambda: clpool.Layout("R", [("a", "O")], "tight")),
        (ValueError, "'a' is empty", lambda: clpool.Layout("R", [("a", "u1", (0,))], "tight")),
        (ValueError, "my field", lambda: clpool.Layout("R", [("my field", "u1")], "tight")),
        (ValueError, "NUL", lambda: clpool.Layout("R\0x", NODE, "tight")),
        (ValueError, "no field 'x'", lambda: clpool.Layout("R", NODE, "tight", keep_aligned="x")),
        (ValueError, "not a plain array of float64", lambda: layout.pack(np.zeros(3))),
        (ValueError, "expected the fields", lambda: layout.pack(np.zeros(3, [("x", "u1")]))),
        (TypeError, "'tag' is uint16", lambda: layout.pack(wide)),
        (ValueError, "'tag' is", lambda: layout.pack(shaped)),
        (ValueError, "take 26 bytes, but there are 25", lambda: layout.unpack(bytes(25), 2)),
        (ValueError, "cannot be -1", lambda: layout.unpack(bytes(25), -1)),
        (TypeError, "clpool.Layout", lambda: clpool.build(context, "", [NODE])),
    ]:
        with pytest.raises(error, match=words):
            mistake()
