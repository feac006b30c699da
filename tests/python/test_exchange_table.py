"""DLPack's table of C functions, in both directions."""

import ctypes

import numpy as np
import pytest
import torch

import viewbridge as vb
from spaces import assert_holds, holding, ramp

POINTER = ctypes.POINTER(ctypes.c_void_p)
SET_ERROR = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_char_p)


class Tensor(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_void_p),
        ("device", ctypes.c_int32 * 2),
        ("rank", ctypes.c_int32),
        ("dtype", ctypes.c_uint8 * 4),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.c_void_p),
        ("offset", ctypes.c_uint64),
    )


class Table(ctypes.Structure):
    _fields_ = (
        ("version", ctypes.c_uint32 * 2),
        ("older", ctypes.c_void_p),
        ("allocate", ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, POINTER, POINTER, SET_ERROR)),
        ("export", ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, POINTER)),
        ("make", ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.c_void_p, POINTER)),
    )


def table_of(kind):
    pointer_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi)
    )
    return Table.from_address(pointer_in(kind.__dlpack_c_exchange_api__, b"dlpack_exchange_api"))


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
    def export(holder, result):
        return table_of(vb.View).export(holder.view, result)

    table = Table((1, 3), export=dict(Table._fields_)["export"](export))
    name = b"dlpack_exchange_api"
    new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, POINTER)(
        ("PyCapsule_New", ctypes.pythonapi)
    )

    class Holder:
        __dlpack_c_exchange_api__ = new_capsule(ctypes.addressof(table), name, None)
        view = vb.zeros(2)

    assert read(Holder()).data.ptr == Holder.view.data.ptr


@pytest.mark.parametrize(("extent", "errors"), [(3, []), (-1, [b"RuntimeError"])])
def test_it_allocates_or_reports(extent, errors):
    shape, managed, reported = ctypes.c_int64(extent), ctypes.c_void_p(), []
    float32_on_the_cpu = Tensor(None, (1, 0), 1, (2, 32, 1, 0), ctypes.pointer(shape))
    report = SET_ERROR(lambda context, kind, message: reported.append(kind))
    status = table_of(vb.View).allocate(ctypes.byref(float32_on_the_cpu), managed, None, report)
    assert (reported, status != 0) == (errors, bool(errors))
    if not errors:
        view = make(vb.View, managed)
        assert (view.shape, view.dtype) == ((3,), np.float32)
