"""DLPack's structs and Python's buffer, for descriptions that no library would make."""

import ctypes
from ctypes import c_char_p, c_int, c_int32, c_int64, c_ssize_t, c_uint32, c_uint64, c_void_p

POINTER = ctypes.POINTER(c_void_p)
INTEGERS = ctypes.POINTER(c_int64)
SET_ERROR = ctypes.CFUNCTYPE(None, c_void_p, c_char_p, c_char_p)
EXPORT = ctypes.PYFUNCTYPE(c_int, ctypes.py_object, POINTER)
DELETER = ctypes.PYFUNCTYPE(None, c_void_p)
TABLE_NAME = b"dlpack_exchange_api"


class Tensor(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        ("device", c_int32 * 2),
        ("rank", c_int32),
        ("kind", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", INTEGERS),
        ("strides", INTEGERS),
        ("offset", c_uint64),
    )


class Legacy(ctypes.Structure):
    name = b"dltensor"
    _fields_ = (("tensor", Tensor), ("context", c_void_p), ("deleter", DELETER))


class Versioned(ctypes.Structure):
    name = b"dltensor_versioned"
    _fields_ = (
        ("version", c_uint32 * 2),
        ("context", c_void_p),
        ("deleter", DELETER),
        ("flags", c_uint64),
        ("tensor", Tensor),
    )


class Table(ctypes.Structure):
    _fields_ = (
        ("version", c_uint32 * 2),
        ("older", c_void_p),
        ("allocate", ctypes.CFUNCTYPE(c_int, c_void_p, POINTER, POINTER, SET_ERROR)),
        ("export", EXPORT),
        ("make", ctypes.PYFUNCTYPE(c_int, c_void_p, POINTER)),
        ("describe", c_void_p),
        ("current_stream", c_void_p),
    )


class Buffer(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        ("owner", c_void_p),
        ("length", c_ssize_t),
        ("itemsize", c_ssize_t),
        ("readonly", c_int),
        ("rank", c_int),
        ("format", c_char_p),
        ("shape", INTEGERS),
        ("strides", INTEGERS),
        ("suboffsets", INTEGERS),
        ("internal", c_void_p),
    )


def _python_function(name, result, *parameters):
    return ctypes.PYFUNCTYPE(result, *parameters)((name, ctypes.pythonapi))


pointer_in = _python_function("PyCapsule_GetPointer", c_void_p, ctypes.py_object, c_char_p)
_new_capsule = _python_function("PyCapsule_New", ctypes.py_object, c_void_p, c_char_p, c_void_p)
_new_memoryview = _python_function("PyMemoryView_FromBuffer", ctypes.py_object, c_void_p)


def integers(values):
    return None if values is None else (c_int64 * len(values))(*values)


def tensor_of(data, shape, strides=None, **fields):
    """Doubles on the CPU, unless `fields` say otherwise."""
    fields = {
        "device": (1, 0),
        "rank": len(shape or ()),
        "kind": 2,
        "bits": 64,
        "lanes": 1,
    } | fields
    return Tensor(data=data, shape=integers(shape), strides=integers(strides), **fields)


def capsule_of(managed):
    """It owns nothing, so `managed` has to outlive it and any View of it."""
    return _new_capsule(ctypes.addressof(managed), managed.name, None)


def memoryview_of(buffer):
    """Likewise."""
    return _new_memoryview(ctypes.addressof(buffer))


def table_of(kind):
    return Table.from_address(pointer_in(kind.__dlpack_c_exchange_api__, TABLE_NAME))


def with_table(export):
    """An object whose class has DLPack's C functions alone. None gives a null function."""

    class Holder:
        table = Table((1, 3), export=EXPORT(export or 0))
        __dlpack_c_exchange_api__ = _new_capsule(ctypes.addressof(table), TABLE_NAME, None)

    return Holder()
