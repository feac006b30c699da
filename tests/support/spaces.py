"""The memory spaces, and ways into and out of them that rest on each vendor's own library."""

from importlib import import_module

import numpy as np
import pytest

import viewbridge as vb
from project import needs_cuda, needs_sycl

CUDA = [vb.CudaSpace, vb.CudaUVMSpace, vb.CudaHostPinnedSpace]
SYCL = [vb.SYCLDeviceUSMSpace, vb.SYCLSharedUSMSpace, vb.SYCLHostUSMSpace]
DEVICE_ONLY = [vb.CudaSpace, vb.SYCLDeviceUSMSpace]
DTYPES = "? i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8 c8 c16".split()  # noqa: SIM905


def marks_for(*spaces):
    return [needs_cuda] * any(s in CUDA for s in spaces) + [needs_sycl] * any(
        s in SYCL for s in spaces
    )


def in_spaces(*spaces):
    return pytest.param(*spaces, marks=marks_for(*spaces), id="-".join(s.name for s in spaces))


SPACES = [in_spaces(space) for space in [vb.HostSpace, *CUDA, *SYCL]]


def ramp(shape, dtype="f8"):
    """Values that differ from their neighbours, in both parts of a complex number."""
    numbers = np.arange(1, np.prod(shape, dtype=int) + 1).reshape(shape) % 127
    if np.dtype(dtype).kind == "c":
        return np.asarray(numbers * (1 - 2j)).astype(dtype)
    return np.asarray(numbers % 3 if np.dtype(dtype).kind == "b" else numbers).astype(dtype)


def holding(values, space, layout=vb.LayoutRight):
    """A new View with these values."""
    view = vb.empty(values.shape, values.dtype, space=space, layout=layout, label="field")
    if space in DEVICE_ONLY:
        view.to_xp()[...] = import_module("dpnp" if space in SYCL else "cupy").asarray(values)
    else:
        view.to_numpy()[...] = values
    return view


def values_of(view):
    if view.space not in DEVICE_ONLY:
        return view.to_numpy().copy()
    return view.to_dpnp().asnumpy() if view.space in SYCL else view.to_cupy().get()


def assert_holds(view, expected):
    np.testing.assert_array_equal(values_of(view), expected, strict=True)
