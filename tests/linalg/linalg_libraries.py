"""viewbridge.linalg on each library's arrays, behind NumPy's, so that one test serves them all."""

import dataclasses
from collections.abc import Callable

import jax
import numpy as np
import pytest
import torch

import hooks
import viewbridge as vb
from project import HAS_CUDA, load, needs_cuda

if HAS_CUDA:
    import cupy
    import numba.cuda

DTYPES = ["f4", "f8", "c8", "c16"]


def taking(route, vector_bytes=64):
    return hooks.setting(route=hooks.Route[route], most_vector_bytes=vector_bytes)


@dataclasses.dataclass
class Library:
    make: Callable  # from a NumPy array, with the same order of axes where the library can
    is_on_gpu: bool = False
    route: str = "fastest"
    vector_bytes: int = 64

    def put(self, value):
        if isinstance(value, tuple):
            return tuple(map(self.put, value))
        if not isinstance(value, np.ndarray | list):
            return value
        array = np.asarray(value)
        return self.make(array.astype(array.dtype.newbyteorder("="), order="K"))

    def get(self, result, model):
        if isinstance(result, tuple):
            parts = [self.get(part, model) for part in result]
            return result._make(parts) if hasattr(result, "_make") else tuple(parts)
        assert type(result) is type(model) or isinstance(result, np.generic)
        assert (
            vb.asview(result[...] if np.isscalar(result) else result).space is vb.CudaSpace
        ) == self.is_on_gpu
        return result if np.isscalar(result) else vb.to_numpy(result, copy=True)[()]

    def __getattr__(self, name):
        operation = getattr(vb.linalg, name)

        def call(*arguments, **options):
            with jax.enable_x64(True), taking(self.route, self.vector_bytes):
                moved = self.put(arguments)
                results = operation(
                    *moved, **dict(zip(options, self.put(tuple(options.values())), strict=True))
                )
                return self.get(results, moved[0][0] if isinstance(moved[0], tuple) else moved[0])

        return call


def in_cuda_view(array):
    load("with_pybind11")  # so that it belongs to a Kokkos
    return vb.create_mirror(array, space=vb.CudaSpace, copy=True)


def with_jax(platform):
    return lambda array: jax.device_put(array, jax.devices(platform)[0])


LIBRARIES = {
    "numpy": Library(lambda array: array),
    "torch": Library(torch.from_numpy),
    "jax": Library(with_jax("cpu")),
    "view": Library(vb.asview),
    "cupy": Library(lambda array: cupy.asarray(array), True),
    "torch-gpu": Library(lambda array: torch.from_numpy(array).cuda(), True),
    "jax-gpu": Library(with_jax("gpu"), True),
    "numba": Library(lambda array: numba.cuda.as_cuda_array(cupy.asarray(array)), True),
    "view-gpu": Library(in_cuda_view, True),
    # The kernels for batches of small matrices, whatever the size of the batch.
    "fused": Library(lambda array: array, False, "fused"),
    "fused-gpu": Library(lambda array: cupy.asarray(array), True, "fused"),
    "vendor": Library(lambda array: array, False, "vendor"),
    "vendor-gpu": Library(lambda array: cupy.asarray(array), True, "vendor"),
}


def libraries(*names):
    return [
        pytest.param(LIBRARIES[name], id=name, marks=[needs_cuda] * LIBRARIES[name].is_on_gpu)
        for name in names or LIBRARIES
    ]


def adjoint(a):
    return a.conj().swapaxes(-1, -2)


def noise(shape, dtype="f8", seed=0):
    random = np.random.default_rng([seed, *shape])
    values = random.normal(size=shape) + 1j * random.normal(size=shape)
    return (values if np.dtype(dtype).kind == "c" else values.real).astype(dtype)


def conditioned(shape, dtype="f8", condition=10.0, seed=0):
    """With singular values from 1 down to 1 / condition."""
    u, s, vh = np.linalg.svd(noise(shape, np.promote_types(dtype, "f8"), seed), full_matrices=False)
    return (u * np.geomspace(1, 1 / condition, s.shape[-1]) @ vh).astype(dtype)


def definite(shape, dtype="f8", condition=10.0, seed=0):
    root = conditioned(shape, np.promote_types(dtype, "f8"), condition**0.5, seed)
    return (root @ adjoint(root)).astype(dtype)


def largest(a):
    return np.abs(a).max(initial=0)


def assert_near(found, expected, scale=None, slack=1.0):
    """Within a few roundings for each row or column, relative to `scale`."""
    found, expected = np.asarray(found), np.asarray(expected)
    assert found.shape == np.broadcast_shapes(found.shape, expected.shape)
    size = max((*found.shape[-2:], 4))
    limit = 20 * slack * size * np.finfo(found.dtype).eps
    assert largest(found - expected) <= limit * (largest(expected) if scale is None else scale)


def assert_orthonormal(columns):
    assert_near(
        adjoint(columns) @ columns,
        np.eye(columns.shape[-1]),
        slack=max(1, columns.shape[-2] / max(columns.shape[-1], 4)),
    )
