"""to_jax shares, or names the cause."""

import jax
import numpy as np
import pytest

import viewbridge as vb
from spaces import SYCL, holding, ramp


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: vb.zeros((4, 32), "f4")[:, :16], r"padded.*\(128, 4\).*copy=True"),
        (lambda: vb.zeros(4, "f4")[::-1], "negative strides"),
        (lambda: vb.zeros(4, "f4")[1:], "alignment of 64 bytes, got an address 4 past it"),
        (lambda: vb.zeros(4, "f8"), "narrow float64 to float32.*jax_enable_x64"),
        (lambda: vb.zeros(4, "i8"), "narrow int64 to int32"),
    ],
)
def test_what_jax_would_copy_or_narrow_is_refused(make, message):
    with pytest.raises(vb.ConversionError, match=f"^to_jax: .*{message}"):
        vb.to_jax(make())


def test_a_copy_takes_any_strides_and_is_not_narrowed(memory_space):
    part = holding(ramp((4, 6)), memory_space)[::-1, 1::2]
    with pytest.raises(vb.ConversionError, match="64-bit mode is off"):
        part.to_jax(copy=True)
    with jax.enable_x64(True):
        copy = part.to_jax(copy=True)
    np.testing.assert_array_equal(copy, ramp((4, 6))[::-1, 1::2], strict=True)


def test_jax_computes_on_the_shared_memory(memory_space):
    view = holding(ramp((4, 6), "f4"), memory_space, vb.LayoutLeft)
    array = view.to_jax(copy=memory_space in SYCL[:2])
    del view
    assert (array + 1).tolist() == (ramp((4, 6)) + 1).tolist()


def test_a_read_only_view_is_shared():
    view = vb.zeros(4, "f4")
    locked = view.to_numpy()
    locked.flags.writeable = False
    assert vb.to_jax(locked).unsafe_buffer_pointer() == view.data.ptr
