"""Descriptions of memory, sound or not, and docs/limits.md as their judge.

Most claim memory that is not there, so only those that lie within MEMORY are ever read.
"""

import math
from typing import NamedTuple

import numpy as np
from hypothesis import strategies as st

import viewbridge as vb
from spaces import DTYPES

MEMORY = (np.arange(4096) % 251).astype("u1")
MIDDLE = MEMORY.ctypes.data + len(MEMORY) // 2

EDGES = st.sampled_from(
    [s * 2**bits + d for bits in (31, 32, 57, 59, 60, 61, 62) for d in (-1, 0, 1) for s in (1, -1)]
    + [-1, 2**63 - 1, -(2**63)]
)
JUNK = st.sampled_from(
    [
        *(None, True, -1, 1.5, 2**64, "", "8", "\ud800", "a\0b", b"\xff", {}, object(), int, ...),
        *((), (None,), ("1", "2"), (1.0,), ((1,),), [2**70], (1, 2, 3), range(2**62)),
        *(np.ones(2), np.float32(2), np.True_),
    ]
)


def mostly(usual, rare):
    return st.sampled_from([usual] * 7 + [rare]).flatmap(lambda chosen: chosen)


EXTENTS = mostly(st.sampled_from([2, 3, 1, 4, 0]), EDGES)
STEPS = mostly(st.integers(-9, 9), EDGES)
RANKS = mostly(st.integers(0, 3), st.integers(4, 10))
ADDRESSES = mostly(st.just(MIDDLE), st.sampled_from([0, 8, MIDDLE + 1, 2**63, 2**64 - 16]))


class Claim(NamedTuple):
    address: int
    dtype: np.dtype
    shape: tuple[int, ...]
    strides: tuple[int, ...] | None  # in bytes

    def used_axes(self):
        """The extent and stride of each axis along which there is more than one element."""
        dense = [self.dtype.itemsize * math.prod(self.shape[n + 1 :]) for n in range(self.rank)]
        axes = zip(self.shape, self.strides or dense, strict=True)
        return [axis for axis in axes if axis[0] > 1 and 0 not in self.shape]

    @property
    def rank(self):
        return len(self.shape)

    def lies_within(self, begin, end):
        reaches = [stride * (extent - 1) for extent, stride in self.used_axes()]
        low = self.address + sum(min(reach, 0) for reach in reaches)
        high = self.address + sum(max(reach, 0) for reach in reaches) + self.dtype.itemsize
        return 0 in self.shape or begin <= low <= high <= end

    def is_within_limits(self):
        size = self.dtype.itemsize
        return (
            self.rank <= 8
            and min(self.shape, default=0) >= 0
            and size * math.prod(max(extent, 1) for extent in self.shape) < 2**63
            and all(
                self.strides is None or (stride % size == 0 and abs(stride) * extent < 2**60)
                for extent, stride in self.used_axes()
            )
            and self.lies_within(1, 2**64 - 1)
        )


@st.composite
def claims(draw, addresses=ADDRESSES):
    """Their strides may need more than 64 bits, though not when counted in elements."""
    dtype, rank = np.dtype(draw(st.sampled_from(DTYPES))), draw(RANKS)
    shape = tuple(draw(EXTENTS) for _ in range(rank))
    strides = None if draw(st.booleans()) else tuple(draw(STEPS) * dtype.itemsize for _ in shape)
    return Claim(draw(addresses), dtype, shape, strides)


def view_or_none(producer):
    try:
        return vb.asview(producer)
    except vb.ConversionError as refusal:
        reason = str(refusal)
    assert reason.startswith("asview: ")
    return None


def claim_of(view):
    return Claim(view.data.ptr, view.dtype, view.shape, view.strides)


def check_reading(producer, claim, *, is_valid=True):
    """The producer is refused if its claim is past a limit, and otherwise described exactly."""
    # No assertion names a View: on a failure, pytest would print its values.
    view = view_or_none(producer)
    is_accepted = view is not None
    assert is_accepted == (is_valid and claim.is_within_limits())
    if not is_accepted:
        return None
    found = claim_of(view)
    assert (found.dtype, found.shape) == (claim.dtype, claim.shape)
    assert found.used_axes() == claim.used_axes()
    assert found.address == claim.address or 0 in claim.shape

    last = claim_of(view[(*[slice(-1, None)] * claim.rank, ...)])
    assert last.address == found.address + sum((n - 1) * step for n, step in claim.used_axes())
    start = MEMORY.ctypes.data
    if 0 < math.prod(claim.shape) < 10_000 and claim.lies_within(start, start + len(MEMORY)):
        expected = np.ndarray(
            found.shape, found.dtype, MEMORY, found.address - start, found.strides
        )
        assert view.to_numpy(copy=True).tobytes() == expected.tobytes()
    return view
