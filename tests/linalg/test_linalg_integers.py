"""Products of integers and bools, which are exactly NumPy's."""

import itertools

import numpy as np
import pytest

import hooks
import viewbridge as vb
from linalg_libraries import libraries

INTEGERS = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"]


def any_values(shape, dtype, seed=0):
    """From the whole range of the type, so that nearly every sum wraps around."""
    random = np.random.default_rng([seed, *shape])
    if dtype == "?":
        return random.random(shape) < 0.4
    return random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def assert_as_numpy(la, a, b):
    np.testing.assert_array_equal(la.matmul(a, b), a @ b, strict=True)


@pytest.mark.parametrize(
    "la", libraries("numpy", "torch", "jax", "view", "cupy", "torch-gpu", "jax-gpu", "view-gpu")
)
@pytest.mark.parametrize("dtype", ["?", "u1", "i4", "i8"])
def test_each_library_gets_exact_results(la, dtype):
    assert_as_numpy(la, any_values((2, 3, 5), dtype), any_values((5, 4), dtype))


@pytest.mark.parametrize("la", libraries("numpy", "cupy"))
def test_the_type_is_numpys(la):
    for left, right in itertools.product([*INTEGERS, "f4", "f8", "c8"], repeat=2):
        if np.result_type(left, right).kind in "biu":
            assert_as_numpy(la, any_values((3, 4), left), any_values((4, 2), right))
        else:
            assert_as_numpy(la, np.ones((3, 4), left), np.ones((4, 2), right))


@pytest.mark.parametrize("la", libraries("numpy", "cupy"))
def test_each_shape_and_order(la):
    lefts, rights = [(5,), (1, 5), (140, 5), (2, 1, 3, 5), (0, 5)], [(5,), (5, 1), (3, 5, 2)]
    for left, right, orders in itertools.product(lefts, rights, ["CC", "CF", "FC"]):
        a, b = any_values(left, "i8"), any_values(right, "i2", 1)
        assert_as_numpy(la, np.asarray(a, order=orders[0]), np.asarray(b, order=orders[1]))
    assert_as_numpy(la, np.ones((2, 0), "i4"), np.ones((0, 3), "i4"))


@pytest.mark.parametrize("la", libraries("view", "view-gpu"))
def test_out_may_be_a_strided_argument(la):
    array = any_values((3, 6), "i4")
    part = la.put(array.copy())[::-1, ::2]
    assert vb.linalg.matmul(part, part, out=part) is part
    assert part.to_numpy(copy=True).tolist() == (array[::-1, ::2] @ array[::-1, ::2]).tolist()
    with pytest.raises(vb.ConversionError, match="out: expected dtype"):
        vb.linalg.matmul(part, part, out=la.put(np.ones((3, 3))))


def test_many_true_terms_are_true():
    assert vb.linalg.matmul(np.ones(256, "?"), np.ones(256, "?")) is np.True_


@pytest.mark.parametrize("name", ["Widen", "IntegerProduct"])
def test_the_gpu_kernels_compile(name, monkeypatch):
    monkeypatch.setenv("VIEWBRIDGE_CACHE_DIR", "")
    assert hooks.compile_program(name, "sm_90").startswith(b"\x7fELF")
