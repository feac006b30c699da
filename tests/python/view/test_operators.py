"""Operators on a bare View, and a View as a number, with NumPy as the judge."""

import operator
import weakref

import jax
import numpy as np
import pytest
import torch

import kokkos
import viewbridge as vb
from project import needs_sycl, run_python
from spaces import DTYPES, assert_holds, holding, ramp

COMPARISONS = ["eq", "ne", "lt", "le", "gt", "ge"]
ARITHMETIC = "add sub mul truediv floordiv mod pow lshift rshift and or xor".split()  # noqa: SIM905


def method(name):
    return getattr(operator, f"__{name}__")


def assert_same(found, expected):
    np.testing.assert_array_equal(vb.to_numpy(found, copy=True), expected, strict=True)


@pytest.fixture(params=[vb.asview, kokkos.array], ids=["viewbridge", "kokkos"])
def wrap(request):
    return request.param


@pytest.mark.parametrize("name", COMPARISONS + ARITHMETIC)
def test_a_binary_operator_gives_what_numpy_does(wrap, name):
    left, right, apply = ramp((2, 2), "i8"), np.array([2, 3]), method(name)
    for other in (right, wrap(right), [2, 3]):
        assert_same(apply(wrap(left), other), apply(left, right))
    for other in (2, np.int64(2), right):
        assert_same(apply(wrap(left), other), apply(left, other))
        assert_same(apply(other, wrap(left)), apply(other, left))


@pytest.mark.parametrize("name", [*ARITHMETIC, "matmul"])
def test_an_operator_in_place_writes_to_the_view(wrap, name):
    expected, apply = ramp((2, 2), "f8" if name == "truediv" else "i8"), method(f"i{name}")
    view, other = wrap(expected.copy()), ramp((2, 2), "i8").T
    assert apply(view, wrap(other)) is view
    assert_same(view, apply(expected, other))


def test_the_other_operators(wrap):
    array = np.array([[-3, 4], [5, 0]])
    for apply in (operator.neg, operator.pos, abs, operator.invert, lambda a: a @ a):
        assert_same(apply(wrap(array)), apply(array))
    assert_same(divmod(wrap(array), 2)[1], array % 2)
    assert [value in wrap(array) for value in (4, 7, None)] == [True, False, False]


def test_operators_work_in_every_space(memory_space):
    view = holding(ramp((2, 3)), memory_space)
    view += 1
    view[0] *= view[1]
    view[1, 2] += 1
    view[...] -= 2
    expected = np.array([[8.0, 16, 26], [3, 4, 6]])
    assert_holds(view, expected)
    assert_same(view == 16, expected == 16)
    assert_same(1 - view, 1 - expected)
    assert (26 in view, 5 in view) == (True, False)


def in_jax(values):
    return jax.device_put(np.array(values, "f4"), jax.devices("cpu")[0])


@pytest.mark.parametrize("make", [np.array, torch.tensor, in_jax])
def test_a_view_combines_with_each_librarys_arrays(make):
    view = vb.asview(np.array([1 + 2**-40, 2]))
    view += make([1.0, 2])
    assert list(view) == [2 + 2**-40, 4]
    assert (view == make([0.0, 4])).tolist() == (make([0.0, 4]) == view).tolist() == [False, True]


def test_what_would_be_lost_is_refused():
    constant, view, tensor = vb.asview(np.frombuffer(bytes(8))), vb.zeros(1), torch.ones(1)
    for left, right in [(constant, 1), (constant, tensor), (tensor, view), ([1], view)]:
        with pytest.raises(vb.ConversionError, match=r"^View operator: .*vb\.takes"):
            left += right
    assert constant[0] == 0
    integers = vb.zeros(1, "i4")
    for key in (0, ...):
        with pytest.raises(TypeError):
            integers[key] += 0.5


@needs_sycl
def test_a_missing_library_is_named():
    code = """
import sys, viewbridge as vb
view = vb.empty(2, space=vb.SYCLSharedUSMSpace)
sys.modules["dpnp"] = None
try:
    view == 0
except vb.ConversionError as error:
    print(error)
"""
    message = run_python(code)
    assert "dpnp" in message
    assert "vb.takes" in message


def test_a_view_keeps_its_identity(wrap):
    view, other = wrap(np.zeros(2)), wrap(np.zeros(2))
    assert (operator.eq(view, None), operator.ne(view, "auto")) == (False, True)
    assert {view: 1, other: 2}[other] == 2
    assert view in [None, view]
    assert weakref.ref(view)() is view
    with pytest.raises(ValueError, match="ambiguous"):
        operator.contains([other], view)


@pytest.mark.parametrize("dtype", DTYPES)
def test_one_element_is_a_number(memory_space, dtype):
    array = ramp((2, 3), dtype)
    view, expected = holding(array, memory_space), array[1, 1].item()
    for part in (view[1, 1, ...], view[1:, 1:2]):
        assert (part.item(), type(part.item())) == (expected, type(expected))
        assert complex(part) == expected
        if array.dtype.kind != "c":
            assert (float(part), int(part)) == (expected, expected)


@pytest.mark.parametrize(
    ("convert", "array", "message"),
    [
        (float, np.ones(2), r"float: expected a View of one element, got shape \(2,\)"),
        (vb.View.item, np.ones(0), "item: expected a View of one element"),
        (float, np.array(1j), "complex"),
        (operator.index, np.array(1.0), "integer View of rank 0"),
        (operator.index, np.array(True), "integer View of rank 0"),
        (operator.index, np.array([1]), "integer View of rank 0"),
    ],
)
def test_what_is_not_that_number_is_refused(convert, array, message):
    with pytest.raises(TypeError, match=message):
        convert(vb.asview(array))


def test_an_array_serves_wherever_a_number_does(memory_space):
    twos = holding(np.array([2], "i2"), memory_space)
    two = twos[0, ...]
    view = vb.zeros((two, twos), space=memory_space)
    assert (view.shape, vb.zeros(two).shape, vb.zeros(twos).shape) == ((2, 2), (2,), (2,))
    vb.deep_copy(view, two)
    view[0, :two] = np.array(5)
    view[0, 0] = twos
    assert_holds(view, np.array([[2.0, 5], [2, 2]]))
    assert vb.asview(ramp((3,)))[two] == 3
    a, cutoff = np.diag([1, 0.1]), holding(np.array([0.5]), memory_space)
    assert vb.linalg.lstsq(a, a, cutoff)[2] == 1
    assert vb.linalg.pinv(a, np.array(0.5))[1, 1] == 0
    assert vb.linalg.solve_triangular([[1, 1], [0, 1]], [1, 1], trans=two).tolist() == [1, 0]
    assert float(vb.linalg.det(vb.asview(a))) == 0.1
