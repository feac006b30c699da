"""View.data."""

import ctypes
import gc

import numpy as np
import pytest

import viewbridge as vb
from project import needs_cuda, needs_sycl
from spaces import assert_holds, holding, ramp


def test_the_address_follows_slices(memory_space):
    view = vb.zeros((4, 5), space=memory_space)
    data = view[2].data
    assert type(data) is vb.MemoryPointer
    assert data.ptr == data._pointer == int(data) == view.data.ptr + 80 == (view.data + 80).ptr
    assert (data.size, data.nbytes, (view.data + 8 - 8).size) == (40, 40, 160)
    assert data.device == data.device.id == data.device_id == -(memory_space is vb.HostSpace)


def test_it_keeps_the_memory_alive(memory_space):
    data = holding(ramp(1000), memory_space).data
    gc.collect()
    successors = [vb.zeros(1000, space=memory_space) for _ in range(8)]
    assert data.tobytes() == ramp(1000).tobytes()
    del successors


@pytest.mark.parametrize("suffix", ["", "_async"])
def test_calls_in_cupys_style(memory_space, suffix):
    def call(data, name, *arguments):
        getattr(data, name + suffix)(*arguments, *[None] * bool(suffix))

    a, b = (vb.zeros(4, "u1", space=memory_space) for _ in range(2))
    host = ramp(4, "u1")
    call(a.data, "copy_from_host", host.ctypes.data, 4)
    call(b.data + 1, "copy_from_device", a.data, 2)
    call(b.data + 3, "copy_from", a.data + 3, 1)
    call(b.data, "memset", 9, 1)
    call(b.data, "copy_to_host", host.ctypes.data_as(ctypes.c_void_p), 4)
    assert host.tolist() == [9, 1, 2, 4]


def test_calls_in_dpnps_style(memory_space):
    a, b = (vb.zeros(3, "u1", space=memory_space) for _ in range(2))
    a.data.memset(7)
    a.data.copy_from_host(b"\1\2")
    b.data.copy_from_device(a.data)
    assert b.data.copy_to_host().tolist() == [1, 2, 7]
    assert b.data.copy_to_host(bytearray(4)) == b"\1\2\7\0"


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda view: view.data.memset(0, 33), "memset: .*0 to the 32 bytes.*got 33"),
        (lambda view: view.data.memset(0, -1), "got -1"),
        (lambda view: view.data.memset(256), "one byte"),
        (lambda view: view[::2].data.memset(0), "contiguous"),
        (lambda view: view.data.copy_from_host(bytes(40)), "32 bytes.*got 40"),
        (lambda view: view.data.copy_from_host(bytes(8), 16), "8 bytes.*got 16"),
        (lambda view: view.data.copy_from_host(1234), "needs a size"),
        (lambda view: view.data.copy_from_host(0, 8), "null pointer"),
        (lambda view: view.data.copy_to_host(bytes(32)), "read-only"),
        (lambda view: view.data + 33, "offset from 0 to 32, got 33"),
        (lambda view: view.data - 1, "got -1"),
    ],
)
def test_nothing_reaches_past_the_memory(action, message):
    view = holding(ramp(4), vb.HostSpace)
    with pytest.raises(vb.ConversionError, match=message):
        action(view)
    assert_holds(view, ramp(4))


@needs_sycl
def test_a_row_of_a_dpnp_array_is_80_bytes_on():
    import dpnp

    array = dpnp.zeros((4, 5))
    assert vb.asview(array[2]).data.ptr == array.get_array().usm_data._pointer + 80
    assert isinstance(vb.asview(dpnp.array([1, 2, 3])).data.ptr, int)


@needs_cuda
def test_it_mixes_with_cupys_pointers():
    import cupy

    array, view = cupy.arange(3.0), vb.zeros(3, space=vb.CudaSpace)
    view.data.copy_from_device(array.data, 24)
    assert_holds(view, np.arange(3.0))
    assert vb.asview(array[1:]).data.ptr == array[1:].data.ptr
    with cupy.cuda.Device(view.data.device):
        assert cupy.cuda.runtime.getDevice() == array.data.device.id
