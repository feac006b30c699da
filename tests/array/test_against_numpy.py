"""Indexing, assignment, copies and round trips of generated arrays, with NumPy as the judge."""

import cmath
import pickle
from typing import NamedTuple

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import viewbridge as vb
from claims import EDGES, mostly
from project import address
from spaces import DTYPES, ramp

TYPES = st.sampled_from(DTYPES)
SHAPES = mostly(
    arrays.array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=4),
    # The highest ranks, and rows long enough to be transposed in tiles.
    arrays.array_shapes(min_dims=5, max_dims=8, max_side=2)
    | arrays.array_shapes(min_dims=2, max_dims=2, min_side=15, max_side=70),
)


class Placement(NamedTuple):
    """Where in a block of bytes an array lies."""

    dtype: str
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    offset: int
    end: int

    def over(self, block):
        return np.ndarray(self.shape, self.dtype, block, self.offset, self.strides)

    def filled(self):
        array = self.over(np.zeros(self.end, "u1"))
        array[...] = ramp(self.shape, self.dtype)
        return array


@st.composite
def placements(draw, shapes=SHAPES, dtypes=TYPES):
    """Axes in any order and direction, with gaps, at any alignment."""
    shape, dtype = draw(shapes), draw(dtypes)
    size = np.dtype(dtype).itemsize
    strides, offset, span = [0] * len(shape), draw(st.sampled_from([0, 0, size, 1])), size
    start = offset
    for axis in draw(st.permutations(range(len(shape)))):
        strides[axis] = span * draw(st.sampled_from([1, 1, -1, 2]))
        offset -= min(strides[axis], 0) * max(shape[axis] - 1, 0)
        span = abs(strides[axis]) * max(shape[axis], 1)
    return Placement(dtype, shape, tuple(strides), offset, start + span)


def assert_same(found, expected):
    assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
    assert found.tobytes() == expected.tobytes()


NUMBERS = mostly(st.integers(-4, 4), EDGES | st.just(10**30))
BOUNDS = st.none() | NUMBERS
KEYS = st.lists(
    NUMBERS | st.builds(slice, BOUNDS, BOUNDS, BOUNDS) | st.sampled_from([None, ...]), max_size=4
).map(tuple)


@given(placements(), KEYS)
def test_an_index_selects_the_same_memory_or_fails_alike(placement, key):
    array = placement.filled()
    view = vb.asview(array)
    try:
        expected = array[key]
    except (IndexError, ValueError):
        with pytest.raises((IndexError, ValueError)):
            view[key]
        return
    if expected.ndim > 8:
        with pytest.raises(vb.ConversionError, match="rank from 0 to 8"):
            view[key]
    elif isinstance(expected, np.ndarray):
        assert_same(view[key].to_numpy(), expected)
        assert expected.size == 0 or view[key].data.ptr == address(expected)
    else:
        assert_same(view[key], expected)


@given(placements(), st.data())
def test_assignment_broadcasts_and_changes_the_same_bytes(placement, data):
    key = data.draw(arrays.basic_indices(placement.shape, max_dims=8, allow_newaxis=True))
    ours, numpys = np.zeros((2, placement.end), "u1")
    shape = placement.over(ours)[key].shape
    shape = tuple(data.draw(st.sampled_from([extent, extent, 1])) for extent in shape)
    shape = shape[data.draw(st.integers(0, len(shape))) :]
    values = data.draw(placements(st.just(shape), st.just(placement.dtype))).filled()
    vb.asview(placement.over(ours))[key] = placement.over(numpys)[key] = values
    assert_same(ours, numpys)


@given(placements(), st.data())
def test_deep_copy_within_one_block_reads_its_source_first(to, data):
    source = data.draw(placements(st.just(to.shape), st.just(to.dtype)))
    gap = data.draw(st.sampled_from([0, to.end]))
    ours = ramp(max(to.end, gap + source.end), "u1") % (2 if to.dtype == "?" else 255)
    numpys = ours.copy()
    vb.deep_copy(to.over(ours), source.over(ours[gap:]))
    to.over(numpys)[...] = source.over(numpys[gap:]).copy()
    assert_same(ours, numpys)


@given(placements())
def test_a_round_trip_shares_and_a_copy_does_not(placement):
    array = placement.filled()
    view = vb.asview(array)
    shared = [view.to_numpy(), np.from_dlpack(view), vb.to_numpy(memoryview(view)), view.T.T]
    if array.size == 0 or (array.flags.aligned and min(view.strides, default=0) >= 0):
        shared.append(view.to_torch() if array.size else view)
    else:
        with pytest.raises(vb.ConversionError, match=r"negative strides|alignment"):
            view.to_torch()
    copies = [view.copy(), vb.create_mirror(view, copy=True), view.to_torch(copy=True)]
    for index, other in enumerate([*shared, *copies, pickle.loads(pickle.dumps(view))]):
        found = other.numpy() if torch.is_tensor(other) else np.asarray(other)
        assert_same(found, array)
        assert array.size == 0 or (address(found) == address(array)) == (index < len(shared))


WHOLE = st.builds(
    lambda sign, bits, step: sign * 2**bits + step,
    st.sampled_from([1, -1]),
    st.sampled_from([0, 7, 8, 15, 16, 31, 32, 53, 63, 64, 128, 1024]),
    st.integers(-1, 1),
)
SCALARS = WHOLE | st.floats() | st.complex_numbers() | st.booleans()


@given(TYPES, SCALARS | TYPES.map(np.dtype).flatmap(arrays.from_dtype))
def test_a_number_is_kept_or_rounded_or_refused(dtype, value):
    view = vb.zeros(1, dtype)
    number = value.item() if isinstance(value, np.generic) else value
    try:
        view[0] = value
    except vb.ConversionError:
        assert view[0] == 0
        assert isinstance(number, complex) or number not in (0, 1)
        return
    if view.dtype.kind in "biu":
        assert view[0].item() == number
    else:
        assert_same(view[0], np.array(value, dtype))
        assert cmath.isfinite(view[0]) == cmath.isfinite(number)
