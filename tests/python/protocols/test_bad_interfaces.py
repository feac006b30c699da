"""The three array interfaces and the buffer protocol, from producers that get them wrong."""

import ctypes
import re
import struct
import types
import weakref

import ml_dtypes
import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from numpy.lib.stride_tricks import as_strided

import viewbridge as vb
from c_structs import Buffer, integers, memoryview_of, pointer_in
from claims import (
    JUNK,
    MEMORY,
    MIDDLE,
    STEPS,
    check_reading,
    claim_of,
    claims,
    mostly,
    view_or_none,
)
from project import needs_sycl

HOST, CUDA, SYCL = "__array_interface__", "__cuda_array_interface__", "__sycl_usm_array_interface__"
TWO_DOUBLES = {"version": 3, "data": (MIDDLE, False), "typestr": "<f8", "shape": (2,)}


def offering(name, interface):
    return types.SimpleNamespace(**{name: interface})


def interface_of(claim, **entries):
    described = {"typestr": claim.dtype.str, "shape": claim.shape, "strides": claim.strides}
    return {"version": 3, "data": (claim.address, False)} | described | entries


def fit_64_bits(strides):
    return all(-(2**63) <= stride < 2**63 for stride in strides or ())


@given(claims(), st.sampled_from([HOST, HOST, CUDA]), mostly(st.just(0), st.integers(1, 3)))
def test_any_geometry_is_described_exactly_or_refused(claim, name, excess):
    claim = claim._replace(strides=claim.strides and tuple(s + excess for s in claim.strides))
    is_valid = fit_64_bits(claim.strides) and (name == HOST or 0 in claim.shape)
    check_reading(offering(name, interface_of(claim)), claim, is_valid=is_valid)


@given(claims(st.integers(-8, len(MEMORY) + 8)))
def test_a_buffer_as_the_data_bounds_the_array(claim):
    start, offset = MEMORY.ctypes.data, claim.address
    claim = claim._replace(address=start + offset)
    is_inside = 0 <= offset <= len(MEMORY) and claim.lies_within(start, start + len(MEMORY))
    producer = offering(HOST, interface_of(claim, data=MEMORY.data, offset=offset))
    check_reading(producer, claim, is_valid=is_inside and fit_64_bits(claim.strides))


@pytest.fixture(scope="module")
def usm():
    import dpctl.memory

    return dpctl.memory.MemoryUSMShared(4096)


@needs_sycl
@given(claim=claims(), offset=STEPS)
def test_sycl_counts_strides_and_the_offset_in_elements(usm, claim, offset):
    size, base = claim.dtype.itemsize, usm._pointer + 2048 if claim.address else 0
    steps = claim.strides and tuple(stride // size for stride in claim.strides)
    interface = interface_of(
        claim, version=1, data=(base, False), strides=steps, offset=offset, syclobj=usm.sycl_queue
    )
    is_there = abs(offset * size) < 2048 if base else 0 in claim.shape
    is_valid = is_there and fit_64_bits([*(claim.strides or ()), offset * size])
    claim = claim._replace(address=base and base + offset * size)
    check_reading(offering(SYCL, interface), claim, is_valid=is_valid)


KEYS = ["version", "data", "typestr", "descr", "shape", "strides", "offset", "mask", "stream"]


@given(
    st.sampled_from([HOST, HOST, CUDA, SYCL]),
    st.dictionaries(st.sampled_from(KEYS), JUNK, max_size=2),
    st.sampled_from(KEYS),
)
def test_junk_in_an_entry_is_refused_or_has_no_bearing(name, junk, missing):
    interface = {key: value for key, value in (TWO_DOUBLES | junk).items() if key != missing}
    view = view_or_none(offering(name, interface))
    if view is not None:
        found, data = claim_of(view), interface["data"]
        assert interface.get("mask") is None
        assert (found.shape, found.dtype) == (tuple(interface["shape"]), np.float64)
        assert found.address == MIDDLE or found.lies_within(*np.lib.array_utils.byte_bounds(data))


@pytest.mark.parametrize("name", [HOST, CUDA, SYCL])
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"data": (0, False)}, "null pointer"),
        ({"data": (0, False), "offset": 1}, "null pointer"),
        ({"data": None}, "invalid 'data': None"),
        ({"data": (MIDDLE, np.ones(2))}, "invalid 'data'"),
        ({"data": (-8, False)}, "invalid 'data'"),
        ({"data": (2**64 - 8, False)}, "inside the address space"),
        ({"strides": (-(2**55),)}, "inside the address space"),
        ({"strides": (8, 8)}, "2 strides for 1"),
        ({"shape": (-1,)}, "extents from 0"),
        ({"shape": (2**40, 2**40)}, "63 bits"),
        ({"shape": ("2",)}, "invalid 'shape'"),
        ({"shape": (10**5000,)}, "invalid 'shape'"),
        ({"shape": range(2**62)}, f"rank from 0 to 8, got {2**62}"),
        ({"typestr": ">f8"}, "native byte order"),
        ({"typestr": "|O"}, "got object"),
        ({"typestr": "real"}, "invalid 'typestr': 'real'"),
        ({"mask": np.ones(2, bool)}, "mask"),
    ],
)
def test_a_fault_in_an_interface_is_named(name, change, message):
    with pytest.raises(vb.ConversionError, match=f"^asview: .*{message}"):
        vb.asview(offering(name, TWO_DOUBLES | change))


def test_an_empty_array_needs_no_address():
    view = vb.asview(offering(HOST, TWO_DOUBLES | {"data": (0, False), "shape": (0, 3)}))
    for reader in (vb.to_numpy, vb.to_torch, np.asarray, np.from_dlpack, memoryview):
        assert tuple(reader(view).shape) == (0, 3)


def test_a_buffer_as_the_data_cannot_be_resized_under_a_view():
    data = bytearray(16)
    view = vb.asview(offering(HOST, TWO_DOUBLES | {"data": data}))
    with pytest.raises(BufferError):
        data.clear()
    assert not view.readonly
    assert vb.asview(offering(HOST, TWO_DOUBLES | {"data": bytes(16)})).readonly


def test_memory_that_only_the_interface_holds_stays_alive():
    class AsNumPysScalars:
        @property
        def __array_interface__(self):
            array = np.ones(2)
            self.watch = weakref.ref(array)
            return array.__array_interface__ | {"__ref": array}

    producer = AsNumPysScalars()
    view = vb.asview(producer)
    assert producer.watch() is not None
    assert list(view) == [1, 1]


def test_the_spellings_that_numpy_allows_are_read():
    change = {"typestr": b"<f8", "shape": [np.int32(2)], "data": (MIDDLE, 1), "offset": 8}
    view = vb.asview(offering(HOST, TWO_DOUBLES | change))
    assert (view.dtype, view.shape, view.data.ptr, view.readonly) == ("f8", (2,), MIDDLE, True)


@pytest.mark.parametrize("scalar", [np.float32(2), np.True_, ml_dtypes.bfloat16(2)], ids=type)
def test_a_scalar_is_a_read_only_number_and_not_its_bytes(scalar):
    view = vb.asview(scalar)
    assert (view.dtype, view.shape, view[()], view.readonly) == (scalar.dtype, (), scalar, True)


def buffer_of(code, itemsize, **fields):
    described = {"length": 2 * itemsize, "shape": integers([2]), "strides": integers([itemsize])}
    return Buffer(data=MIDDLE, itemsize=itemsize, rank=1, format=code, **described | fields)


CODES = [*"?bBhHiIlLqQnNefdgPOxcspuw", "Zf", "Zd", "Zg"]
PIECES = st.sampled_from([*CODES, *"@=<>!^ 012(),}:&Z\xff", "T{", ":a:", "99999999999"])
FORMATS = st.tuples(st.sampled_from(["", *"@=<>!"]), st.sampled_from(CODES)) | st.lists(PIECES)


@given(FORMATS.map("".join), st.sampled_from([8, 4, 2, 1, 16, 3, 0]))
@example("Z?", 1)  # NumPy ignores that Z
def test_a_buffer_has_the_values_that_struct_unpacks_or_is_refused(code, itemsize):
    buffer = buffer_of(code.encode("latin-1"), itemsize)
    view = view_or_none(memoryview_of(buffer))
    if view is None:
        assert code not in set("?bBhHiIlLqQefd") or struct.calcsize(code) != itemsize
        return
    assert (view.nbytes, len(view)) == (2 * itemsize, 2)
    assert view.size == 0 or view.data.ptr == MIDDLE
    try:
        expected = struct.unpack_from(
            re.sub(r"(?<!\d)Z(?=[fd])", "2", code), MEMORY, len(MEMORY) // 2
        )
    except (struct.error, UnicodeError):
        return  # the protocol has more formats than that module
    first = view.to_numpy()[:1].ravel()
    assert first.view(first.real.dtype).tolist() == list(expected)


def test_a_buffer_of_pointers_to_rows_is_refused():
    buffer = buffer_of(b"d", 8, suboffsets=integers([0]))
    with pytest.raises(vb.ConversionError, match="suboffsets"):
        vb.asview(memoryview_of(buffer))


def struct_without_data():
    capsule = np.ones(2).__array_struct__
    ctypes.c_void_p.from_address(pointer_in(capsule, None) + 40).value = None
    return offering("__array_struct__", capsule)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: (ctypes.c_double * 2).from_address(0), "null pointer"),
        (struct_without_data, "null pointer"),
        (lambda: (ctypes.c_double.__ctype_be__ * 2)(), "native byte order"),
        (lambda: as_strided(np.ones(2), strides=(-(2**55),)), "inside the address space"),
        (lambda: np.timedelta64(1, "s"), "got timedelta64"),
        (lambda: offering(HOST, [1]), f"{HOST} to be a dict, got list"),
        (lambda: offering(HOST, TWO_DOUBLES | {"data": bytes(15)}), "within the 15 bytes"),
        (lambda: offering(HOST, TWO_DOUBLES | {"data": np.ones(4)[::2]}), "invalid 'data'"),
    ],
)
def test_a_fault_in_host_memory_is_named(make, message):
    with pytest.raises(vb.ConversionError, match=f"^asview: .*{message}"):
        vb.asview(make())
