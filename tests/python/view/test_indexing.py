"""Indexing, assignment, iteration and printing, with NumPy as the judge."""

import copy

import numpy as np
import pytest

import viewbridge as vb
from spaces import DTYPES, assert_holds, holding, ramp

SHAPE = (4, 5, 6)
KEYS = [
    np.s_[...],
    np.s_[()],
    np.s_[1],
    np.s_[-1, 2],
    np.s_[1:, ::2],
    np.s_[::-1, 1, 4:0:-2],
    np.s_[..., 3],
    np.s_[None, 2, ..., None],
    np.s_[1, 2, 3, ...],
    np.s_[3:1],
    np.s_[-99:99, np.int8(1)],
    np.s_[:: 2**62],
]


@pytest.mark.parametrize(("layout", "order"), [(vb.LayoutRight, "C"), (vb.LayoutLeft, "F")])
def test_a_subview_is_the_memory_that_numpy_would_take(memory_space, layout, order):
    array = np.array(ramp(SHAPE), order=order)
    view = holding(array, memory_space, layout)
    for key in KEYS:
        part, expected = view[key], array[key]
        assert (part.space, part.label) == (memory_space, "field")
        assert_holds(part, expected)
        if expected.size != 0:
            assert part.data.ptr - view.data.ptr == expected.ctypes.data - array.ctypes.data


def test_assignment_changes_the_selection_alone(memory_space):
    for key in KEYS:
        array = ramp(SHAPE)
        view = holding(array, memory_space)
        for values in (-1, -array[key], -array[key].copy()[..., :1] if array[key].ndim else 0):
            view[key] = array[key] = values
            assert_holds(view, array)


@pytest.mark.parametrize("dtype", DTYPES)
def test_elements_are_numpy_scalars(memory_space, dtype):
    array = ramp((2, 3), dtype)
    view = holding(array, memory_space)
    view[0, 0] = array[0, 0] = array[1, 2]
    assert (view[-1, 1], type(view[-1, 1])) == (array[-1, 1], array.dtype.type)
    assert_holds(view, array)


def test_values_may_be_lists_views_or_another_exact_type(memory_space):
    view = vb.zeros((3, 2), "i4", space=memory_space)
    view[0] = [1, 2.0]
    view[1] = np.array([3, 4], "u8")
    view[2] = view[0, ::-1]
    assert_holds(view, np.array([[1, 2], [3, 4], [2, 1]], "i4"))


@pytest.mark.parametrize(
    ("dtype", "values", "message"),
    [
        ("i4", 1.5, "int32 can hold, got 1.5"),
        ("u1", -1, "uint8 can hold, got -1"),
        ("i8", 2**70, "int64 can hold"),
        ("i4", [1, np.nan], "int32 can hold"),
        ("f4", 1e300, "float32 can hold"),
        ("f8", 1j, "float64 can hold"),
        ("f8", "1", "float64 can hold"),
        ("f8", None, "float64 can hold"),
        ("f8", [1, 2, 3], r"broadcast to shape \(2,\), got shape \(3,\)"),
    ],
)
def test_a_value_that_would_change_is_refused(dtype, values, message):
    view = vb.zeros(2, dtype)
    with pytest.raises(vb.ConversionError, match=f"^View assignment: .*{message}"):
        view[:] = values
    assert_holds(view, np.zeros(2, dtype))


def test_a_read_only_view_and_its_parts_refuse_writes():
    view = vb.asview(np.frombuffer(bytes(16)))
    for part in (view, view[::-1], view.T):
        with pytest.raises(vb.ConversionError, match="read-only"):
            part[0] = 1


@pytest.mark.parametrize(
    ("key", "message"),
    [
        (2, "2 is out of bounds for axis 0 with extent 2"),
        ((0, -4), "-4 is out of bounds for axis 1"),
        (2**70, "out of bounds"),
        ((0, 0, 0), "too many indices"),
        ((..., ...), "one ... at most"),
        ([0, 1], "got list.*to_xp"),
        (True, "got bool"),
        (1.0, "got float"),
        (np.array([1]), "got numpy.ndarray"),
    ],
)
def test_a_bad_index_is_refused(key, message):
    with pytest.raises(IndexError, match=message):
        vb.zeros((2, 3))[key]


def test_transposition_length_and_iteration(memory_space):
    view = holding(ramp((2, 3)), memory_space)
    assert (view.T.layout, view.T.data.ptr, len(view.T)) == (vb.LayoutLeft, view.data.ptr, 3)
    assert [list(row) for row in view.T] == [[1, 4], [2, 5], [3, 6]]
    assert list(reversed(view[0])) == [3, 2, 1]


@pytest.mark.parametrize("action", [len, iter])
def test_rank_0_has_no_length(action):
    with pytest.raises(TypeError):
        action(vb.zeros(()))


def test_truth_follows_numpy():
    assert [bool(vb.asview(np.array([value]))) for value in (0, 2)] == [False, True]
    with pytest.raises(ValueError, match="ambiguous"):
        bool(vb.zeros(2))


@pytest.mark.parametrize("shape", [(), (0, 2), (2, 3), (2000,), (40, 3, 50)])
def test_repr_shows_the_description_and_the_values(memory_space, shape):
    array = ramp(shape, "i4")
    header, values = repr(holding(array, memory_space)).split("\n", 1)
    assert header.startswith(
        f"<viewbridge.View 'field' shape={shape} dtype=int32 {memory_space.name}"
    )
    assert values == np.array2string(array, separator=", ")


@pytest.mark.parametrize("duplicate", [vb.View.copy, copy.copy, copy.deepcopy])
def test_a_copy_is_dense_and_in_the_same_space(memory_space, duplicate):
    view = holding(ramp((4, 6)), memory_space)
    other = duplicate(view[::-1, ::2])
    view[...] = 0
    assert (other.space, other.label, other.strides) == (memory_space, "field", (24, 8))
    assert_holds(other, ramp((4, 6))[::-1, ::2])
