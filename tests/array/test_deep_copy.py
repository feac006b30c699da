"""deep_copy, between every two spaces."""

import itertools

import numpy as np
import pytest

import hooks
import viewbridge as vb
from project import load, needs_cuda
from spaces import CUDA, DTYPES, SYCL, assert_holds, holding, in_spaces, ramp

FAMILIES = [[vb.HostSpace, *CUDA], [vb.HostSpace, *SYCL]]
PAIRS = [
    in_spaces(*pair)
    for pair in dict.fromkeys(p for family in FAMILIES for p in itertools.product(family, repeat=2))
]

# The shape of an array, and the key that takes a rows x columns part of it.
PARTS = {
    "dense": lambda rows, columns: ((rows, columns), np.s_[...]),
    "padded": lambda rows, columns: ((rows + 1, columns + 3), np.s_[1:, 1:-2]),
    "stepped": lambda rows, columns: ((2 * rows, 3 * columns), np.s_[::2, 1::3]),
    "reversed": lambda rows, columns: ((rows, columns), np.s_[::-1, ::-1]),
}
ARRANGEMENTS = list(itertools.product(PARTS, [vb.LayoutRight, vb.LayoutLeft]))


def check_copy(to, source, shape, dtype, written, read):
    """Copies between parts of two arrays, and checks all of the destination's."""
    (to_shape, to_key), (from_shape, from_key) = (
        PARTS[part](*shape) for part, _ in (written, read)
    )
    expected, values = np.zeros(to_shape, dtype), ramp(from_shape, dtype)
    destination = holding(expected, to, written[1])
    vb.deep_copy(destination[to_key], holding(values, source, read[1])[from_key])
    expected[to_key] = values[from_key]
    assert_holds(destination, expected)


def check_every_arrangement(to, source):
    for written, read in itertools.product(ARRANGEMENTS, repeat=2):
        check_copy(to, source, (35, 70), "f8", written, read)


@pytest.mark.parametrize(("to", "source"), PAIRS)
def test_any_layouts_and_strides(to, source):
    check_every_arrangement(to, source)


@pytest.mark.parametrize(("to", "source"), PAIRS)
def test_large_arrays_which_are_staged_on_the_device(to, source):
    for written, read in [(0, 1), (4, 0), (0, 4), (5, 6)]:
        check_copy(to, source, (130, 270), "f8", ARRANGEMENTS[written], ARRANGEMENTS[read])


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_dtype_is_copied_and_filled(memory_space, dtype):
    for written, read in [(0, 1), (2, 4)]:
        arrangements = ARRANGEMENTS[written], ARRANGEMENTS[read]
        check_copy(memory_space, memory_space, (67, 65), dtype, *arrangements)
    expected = ramp((3, 5), dtype)
    view = holding(expected, memory_space)
    for key, value in [(np.s_[...], expected[0, 1]), (np.s_[1:, ::2], 0), (np.s_[0], 1)]:
        vb.deep_copy(view[key], value)
        expected[key] = value
        assert_holds(view, expected)


def test_random_slices_of_any_rank(memory_space):
    random = np.random.default_rng(0)

    def pick(shape):
        """A part of that shape, from a larger array whose axes are in any order."""
        steps = random.choice([1, 1, -1, 2], len(shape))
        whole = ramp(tuple(np.abs(steps) * shape), "i2")
        key = tuple(slice(None, None, step) for step in steps)
        return whole, holding(whole, memory_space, vb.Layout(random.integers(2))), key

    for rank in [1, 2, 3, 3, 3, 4, 4, 5, 8] * 3:
        shape = random.integers(1, 2 + int(9000 ** (1 / rank)), rank)
        (expected, destination, to_key), (values, source, from_key) = pick(shape), pick(shape)
        vb.deep_copy(destination[to_key], source[from_key])
        expected[to_key] = values[from_key]
        assert_holds(destination, expected)


@pytest.mark.parametrize(
    ("to", "source"),
    [
        (lambda x: x[1:], lambda x: x[:-1]),
        (lambda x: x[:, :-1], lambda x: x[:, 1:]),
        (lambda x: x, lambda x: x[::-1]),
        (lambda x: x, lambda x: x.T),
        (lambda x: x, lambda x: x),
        (lambda x: x, lambda x: x[5, 5, ...]),
    ],
)
def test_overlap_acts_as_if_the_source_were_read_first(memory_space, to, source):
    array = ramp((200, 200))
    view = holding(array, memory_space)
    vb.deep_copy(to(view), source(view))
    to(array)[...] = source(array).copy()
    assert_holds(view, array)


def test_either_side_may_be_any_array(memory_space):
    view, result = vb.zeros((4, 6), space=memory_space), np.zeros((4, 6))
    vb.deep_copy(view[:, ::2], ramp((4, 3)))
    vb.deep_copy(result, view)
    assert (result[:, ::2].tolist(), result[:, 1::2].any()) == (ramp((4, 3)).tolist(), False)


def test_an_empty_copy_does_nothing(memory_space):
    view = holding(ramp(3), memory_space)
    vb.deep_copy(view[:0], np.zeros(0))
    vb.deep_copy(view[:0], 7)
    assert_holds(view, ramp(3))


@pytest.mark.parametrize(
    ("to", "source", "message"),
    [
        (np.zeros(2), np.ones(3), r"expected extents \(2,\), got \(3,\)"),
        (np.zeros((2, 2)), np.ones(2), "expected rank 2, got rank 1"),
        (np.zeros(2), np.ones(2, "f4"), "expected dtype float64, got float32"),
        (np.zeros(2, "i4"), 0.5, "int32 can hold"),
        (np.zeros(2), [1, 2], "an array or a number"),
        (np.frombuffer(bytes(8)), 1, "read-only"),
        (np.lib.stride_tricks.as_strided(np.zeros(1), (2,), (0,)), np.ones(2), "distinct"),
        ([0.0], 1, "expected an array, got list"),
    ],
)
def test_a_mismatch_is_refused_before_anything_is_written(to, source, message):
    with pytest.raises(vb.ConversionError, match=f"^deep_copy: .*{message}"):
        vb.deep_copy(to, source)
    assert not np.any(to)


@pytest.fixture
def through_kokkos():
    """CUDA memory is allocated and copied by the attached Kokkos, as HIP's always is."""
    load("with_pybind11")
    with hooks.setting(prefers_kokkos_backend=True):
        yield


@needs_cuda
@pytest.mark.usefixtures("through_kokkos")
@pytest.mark.parametrize("space", CUDA)
def test_an_attached_kokkos_can_do_it_all(space):
    for to, source in [(space, space), (space, vb.HostSpace), (vb.HostSpace, space)]:
        check_every_arrangement(to, source)
    view = vb.zeros((2, 3), space=space)
    vb.deep_copy(view[:, 1], 2)
    assert view.data.ptr % 64 == 0
    assert_holds(view, np.array([[0.0, 2, 0]] * 2))
