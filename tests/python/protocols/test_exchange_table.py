"""DLPack's table of C functions, in both directions."""

import ctypes

import numpy as np
import pytest
import torch

import viewbridge as vb
from c_structs import SET_ERROR, table_of, tensor_of, with_table
from spaces import assert_holds, holding, ramp


def make(kind, managed):
    result = ctypes.c_void_p()
    assert table_of(kind).make(managed, result) == 0
    made = ctypes.cast(result, ctypes.py_object).value
    ctypes.pythonapi.Py_DecRef(result)
    return made


def exchange(array, kind):
    managed = ctypes.c_void_p()
    assert table_of(type(array)).export(array, managed) == 0
    return make(kind, managed)


def test_pytorchs_table_and_ours_understand_each_other():
    view = holding(ramp((4, 6)), vb.HostSpace)[1:, ::2]
    tensor = exchange(view, torch.Tensor)
    back = exchange(tensor, vb.View)
    assert tensor.data_ptr() == view.data.ptr == back.data.ptr
    assert_holds(back, ramp((4, 6))[1:, ::2])


def test_a_round_trip_keeps_the_address(memory_space):
    view = holding(ramp(3), memory_space)
    assert exchange(view, vb.View).data.ptr == view.data.ptr


def test_read_only_crosses():
    assert exchange(vb.asview(np.frombuffer(bytes(8))), vb.View).readonly


@pytest.mark.parametrize("read", [vb.asview, vb.from_dlpack])
def test_a_class_with_the_table_alone_is_an_array(read):
    view = vb.zeros(2)
    holder = with_table(lambda _, result: table_of(vb.View).export(view, result))
    assert read(holder).data.ptr == view.data.ptr


@pytest.mark.parametrize(
    ("shape", "errors"),
    [([3], []), ([-1], [b"RuntimeError"]), (None, [b"RuntimeError"]), ([2**60], [b"MemoryError"])],
)
def test_it_allocates_or_reports(shape, errors):
    managed, reported = ctypes.c_void_p(), []
    float32_on_the_cpu = tensor_of(None, shape, rank=1, bits=32)
    report = SET_ERROR(lambda context, kind, message: reported.append(kind))
    status = table_of(vb.View).allocate(ctypes.byref(float32_on_the_cpu), managed, None, report)
    assert (reported, status != 0) == (errors, bool(errors))
    if not errors:
        view = make(vb.View, managed)
        assert (view.shape, view.dtype) == ((3,), np.float32)
