# A host that uses the C interface through Cython.

from cpython.object cimport PyObject
from cpython.ref cimport Py_DECREF
from libc.stdint cimport int64_t

from viewbridge.capi cimport *

cdef double memory[8]
cdef vb_dtype real = vb_dtype(VB_FLOAT, 8)


cdef int describe_row(vb_array* array, int row) except -1:
    cdef int64_t extent = 2, stride = 2
    return vb_describe(array, memory + 4 * row, real, VB_HOST_SPACE, 1, &extent, &stride)


def read():
    return [value for value in memory]


def first_row(owner):
    cdef vb_array array
    describe_row(&array, 0)
    array.owner = <PyObject*>owner
    return vb_to_python(&array)


def describe(int space, int rank):
    cdef vb_array array
    cdef int64_t extent = 1
    vb_describe(&array, memory, real, space, rank, &extent, NULL)


def step(function):
    """Calls function([first row, read-only], y=second row)."""
    cdef vb_array x, y
    describe_row(&x, 0)
    describe_row(&y, 1)
    x.readonly = 1
    cdef vb_argument item = vb_argument(VB_ARRAY_ARGUMENT, &x)
    cdef vb_group group = vb_group(sizeof(vb_group), 1, &item)
    cdef vb_named named = vb_named(sizeof(vb_named), 1, "y", vb_argument(VB_OUT_ARGUMENT, &y))
    cdef vb_argument arguments[2]
    arguments[0] = vb_argument(VB_LIST_ARGUMENT, &group)
    arguments[1] = vb_argument(VB_NAMED_ARGUMENT, &named)
    vb_invoke("step", function, arguments, 2, NULL)


def set_last(source, double value):
    cdef vb_array array
    vb_from_python(&array, source, real, VB_HOST_SPACE, VB_ANY, 1, True)
    (<double*>array.data)[(array.extents[0] - 1) * array.strides[0]] = value
    Py_DECREF(<object>array.owner)


def update(source, int space, function):
    """Takes the address of `source`, and passes that memory as its own, to be filled."""
    cdef vb_array given, own
    vb_from_python(&given, source, real, space, VB_ANY, 1, True)
    Py_DECREF(<object>given.owner)
    vb_describe(&own, given.data, real, space, 1, given.extents, given.strides)
    cdef vb_argument argument = vb_argument(VB_OUT_ARGUMENT, &own)
    vb_invoke("update", function, &argument, 1, NULL)
