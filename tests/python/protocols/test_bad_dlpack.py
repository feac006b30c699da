"""DLPack descriptions that are wrong, by each way in."""

import ctypes
import types

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import viewbridge as vb
from c_structs import DELETER, Legacy, Versioned, capsule_of, tensor_of, with_table
from claims import JUNK, MIDDLE, STEPS, check_reading, claim_of, claims, mostly, view_or_none
from project import needs_cuda

KINDS = {"i": 0, "u": 1, "f": 2, "c": 5, "b": 6}
READ_ONLY, COPIED = 1, 2


def producer_of(capsule, device=(1, 0)):
    return types.SimpleNamespace(__dlpack__=lambda **_: capsule, __dlpack_device__=lambda: device)


def exporter_of(managed):
    def export(_, result):
        result[0] = ctypes.addressof(managed)
        return 0

    return with_table(export)


def as_cupy_means(stride):
    """It divides a negative stride by the element's size as an unsigned number."""
    return stride - 2**64 if 2**63 <= stride < 2**64 else stride


@given(claims(), mostly(st.just(0), STEPS), st.sampled_from(["legacy", "versioned", "table"]))
def test_any_geometry_is_described_exactly_or_refused(claim, offset, way):
    size = claim.dtype.itemsize
    steps = claim.strides and [stride // size for stride in claim.strides]
    fields = {"kind": KINDS[claim.dtype.kind], "bits": 8 * size, "offset": offset}
    tensor = tensor_of(claim.address, claim.shape, steps, **fields)
    released = []
    common = {"tensor": tensor, "deleter": DELETER(released.append)}
    managed = Legacy(**common) if way == "legacy" else Versioned((1, 0), **common)
    meant = claim._replace(
        address=claim.address and claim.address + offset,
        strides=claim.strides and tuple(map(as_cupy_means, claim.strides)),
    )
    producer = exporter_of(managed) if way == "table" else producer_of(capsule_of(managed))
    view = check_reading(producer, meant, is_valid=0 <= meant.address < 2**64)
    is_ours = view is not None or way == "table"  # a refused capsule stays its producer's
    del view
    assert len(released) == is_ours


@given(
    st.tuples(mostly(st.just(1), st.integers(0, 3)), st.integers(0, 9)),
    st.integers(0, 2**64 - 1),
    st.tuples(mostly(st.just(1), st.integers(-1, 20)), st.sampled_from([0, 1, -1, 2**31 - 1])),
    st.tuples(
        mostly(st.integers(0, 6), st.integers(0, 255)),
        mostly(st.sampled_from([8, 16, 32, 64, 128]), st.integers(0, 255)),
        mostly(st.just(1), st.sampled_from([0, 2, 257])),
    ),
)
def test_any_version_device_and_type_is_understood_or_refused(version, flags, device, dtype):
    kind, bits, lanes = dtype
    tensor = tensor_of(None, [0], device=device, kind=kind, bits=bits, lanes=lanes)
    managed = Versioned(version, flags=flags, tensor=tensor)
    view = view_or_none(capsule_of(managed))
    if view is None:
        assert (version[0], device[0], dtype) != (1, 1, (2, 64, 1))
        return
    assert (version[0], lanes, view.readonly) == (1, 1, bool(flags & READ_ONLY))
    assert (KINDS.get(view.dtype.kind, 4), 8 * view.dtype.itemsize) == (kind, bits)
    assert view.__dlpack_device__()[1] >= 0
    assert (view.space == vb.HostSpace) == (device[0] == 1)
    del view


@given(JUNK | st.tuples(JUNK, JUNK) | st.tuples(st.sampled_from([1, 14]), JUNK))
def test_junk_for_the_device_is_refused_or_has_no_bearing(device):
    managed = Legacy(tensor_of(MIDDLE, [2]))
    view = view_or_none(producer_of(capsule_of(managed), device))
    assert view is None or (view.space, claim_of(view).address) == (vb.HostSpace, MIDDLE)
    del view


@pytest.mark.parametrize(
    ("tensor", "message"),
    [
        (tensor_of(None, [2], offset=8), "null pointer"),
        (tensor_of(None, None, rank=1), "shape.*null pointer"),
        (tensor_of(MIDDLE, [2], rank=2**31 - 1), "rank from 0 to 8"),
        (tensor_of(MIDDLE, [2**32, 2**32]), "63 bits"),
        (tensor_of(MIDDLE, [2], [2**61]), "inside the address space"),
        (tensor_of(MIDDLE, [2], [2**61 + 1]), "inside the address space"),
        (tensor_of(2**64 - 64, [2], offset=128), "inside the address space"),
        (tensor_of(MIDDLE, [2], device=(2, -1)), "device from 0, got -1"),
        (tensor_of(MIDDLE, [2], device=(8, 0)), "device type 8"),
        (tensor_of(MIDDLE, [2], rank=-1), "got -1"),
        (tensor_of(MIDDLE, [2], lanes=4), "4 x 64 bits"),
    ],
)
def test_a_fault_in_a_tensor_is_named(tensor, message):
    managed = Legacy(tensor)
    with pytest.raises(vb.ConversionError, match=f"^from_dlpack: .*{message}"):
        vb.from_dlpack(capsule_of(managed))


@needs_cuda
@pytest.mark.parametrize("device", [63, 2**31 - 1])
def test_a_gpu_that_is_not_there_is_named_at_the_first_use(device):
    vb.zeros(1, space=vb.CudaSpace)  # starts the driver
    managed = Legacy(tensor_of(MIDDLE, [2], device=(2, device)))
    with pytest.raises(vb.ConversionError, match=rf"CUDA device below \d+, got {device}"):
        _ = vb.from_dlpack(capsule_of(managed)).data


def used_capsule():
    capsule = np.ones(2).__dlpack__()
    np.from_dlpack(producer_of(capsule))
    return capsule


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (used_capsule, "unused DLPack capsule.*used_dltensor"),
        (lambda: np.ones(2).__array_struct__, "unused DLPack capsule"),
        (lambda: producer_of(None), "unused DLPack capsule, got None"),
        (lambda: producer_of(None, "cpu"), "two integers from __dlpack_device__, got 'cpu'"),
        (lambda: producer_of(None, (2**32 + 1, 0)), "two integers from __dlpack_device__"),
        (lambda: with_table(None), "expected an object with __dlpack__"),
        (lambda: with_table(lambda *_: 0), "gave no tensor"),
        (lambda: with_table(lambda *_: -1), "gave no tensor"),
    ],
)
def test_a_fault_in_a_producer_is_named(make, message):
    with pytest.raises(vb.ConversionError, match=f"^from_dlpack: .*{message}"):
        vb.from_dlpack(make())


def test_a_copy_is_refused_unless_the_caller_made_it():
    managed = Versioned((1, 0), flags=COPIED, tensor=tensor_of(MIDDLE, [2]))
    with pytest.raises(vb.ConversionError, match="gave a copy"):
        vb.asview(producer_of(capsule_of(managed)))
    assert vb.asview(capsule_of(managed)).shape == (2,)


def test_a_reversed_axis_may_come_with_cupys_huge_stride():
    array = np.arange(3.0)
    managed = Legacy(tensor_of(array.ctypes.data + 16, [3], [(2**64 - 8) // 8]))
    assert list(vb.asview(capsule_of(managed))) == [2, 1, 0]


def test_host_memory_has_no_device_number():
    managed = Legacy(tensor_of(MIDDLE, [2], device=(1, 7)))
    assert vb.asview(capsule_of(managed)).__reduce__()[1][5:7] == ("HostSpace", 0)


def test_a_misaligned_address_never_reaches_cupy():
    managed = Legacy(tensor_of(MIDDLE + 1, [2], device=(2, 0)))
    with pytest.raises(vb.ConversionError, match=r"^to_cupy: expected an alignment of 8"):
        vb.to_cupy(capsule_of(managed))
