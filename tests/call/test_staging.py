"""The copies that `takes` makes for dtype= and for JAX, called from Python."""

import copy

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import torch

import viewbridge as vb
from project import address

VALUES = np.arange(24).reshape(2, 3, 4) + 0.1
PARTS = [
    ...,
    np.s_[:, 1, :3],
    np.s_[::-1, ::2, ::-1],
    np.s_[..., 1],
    np.s_[1, 1, 1, ...],
    np.s_[:0],
]


def view_of(values, space=vb.HostSpace):
    view = vb.empty(values.shape, values.dtype, space=space)
    view[...] = values
    return view


def single(function, framework="xp"):
    return vb.takes(framework, dtype="float32")(function)


@pytest.mark.parametrize(
    ("stored", "asked", "seen"),
    [("f8", "f4", "f4"), ("f4", "f8", "f8"), ("c16", "f4", "c8"), ("c8", "f8", "c16")],
)
def test_changes_come_back_and_all_else_keeps_its_precision(memory_space, stored, asked, seen):
    values = (VALUES * (1 + 2j if "c" in stored else 1)).astype(stored)

    @vb.takes("xp", dtype=asked)
    def step(x, part):
        np.testing.assert_array_equal(
            vb.to_numpy(x, copy=True), values[part].astype(seen), strict=True
        )
        if x.size:
            x[(0,) * x.ndim] = -1

    for part in PARTS:
        view, expected = view_of(values, memory_space), values.copy()
        step(view[part], part)
        if expected[part].size:
            expected[part][(0,) * expected[part].ndim] = -1
        np.testing.assert_array_equal(view.to_numpy(copy=True), expected)


@pytest.mark.parametrize("dtype", ["float32", np.float32, torch.float32, jnp.float32])
def test_the_dtype_may_be_any_librarys(dtype):
    step = copy.deepcopy(vb.takes("torch", dtype=dtype)(torch.nn.Identity()))
    assert step(view_of(VALUES)).dtype == torch.float32


@pytest.mark.parametrize("dtype", ["f4", "i8", "?"])
def test_other_types_are_shared(dtype):
    values = np.ones(2, dtype)
    assert single(address)(vb.asview(values)) == address(values)


def test_a_buffer_is_reused_unless_python_keeps_it():
    kept = []

    @single
    def step(x, keeps=False):
        kept.extend([x] * keeps)
        return address(x)

    first = step(view_of(np.ones(100)))
    assert step(view_of(np.full(50, 2.0)), keeps=True) == first
    assert step(view_of(np.full(50, 3.0))) != first
    assert kept[0].tolist() == [2] * 50


def test_a_read_only_view_and_a_failed_call_write_nothing_back():
    values = VALUES.copy()
    with pytest.raises(ZeroDivisionError):
        single(lambda x: (x.fill(0), 1 / 0))(vb.asview(values))
    values.flags.writeable = False
    single(lambda x: x.zero_(), "torch")(vb.asview(values))
    np.testing.assert_array_equal(values, VALUES)


@pytest.mark.parametrize("axis", range(3))
def test_interleaved_views_are_staged_together(axis):
    values = np.zeros((2, 3, 4))
    first, second = (vb.asview(np.moveaxis(values, axis, 0)[index]) for index in range(2))
    single(lambda a, b: (a.fill(1), b.fill(2)))(first, second)
    assert (np.unique(first).tolist(), np.unique(second).tolist()) == ([1], [2])


def test_what_cannot_be_staged_is_refused():
    view = view_of(VALUES)
    with pytest.raises(vb.ConversionError, match=r"argument 2: .*share elements with argument 1"):
        single(max)(view, view[:, 1])
    with pytest.raises(vb.ConversionError, match=r"argument key: .*got float16"):
        single(max)(key=vb.zeros(1, "float16"))


def test_the_tools_see_each_copy():
    view = vb.zeros(4, label="humidity")
    copies = []

    class Copies(vb.tools.Tool):
        def begin_deep_copy(self, _to_space, to, _to_address, _space, source, *_):
            copies.append((source, to))

    with Copies():
        single(len)(view)
    assert copies == [("humidity", "viewbridge::staging"), ("viewbridge::staging", "humidity")]


def test_jax_shares_what_it_can_and_gets_a_copy_of_the_rest(memory_space):
    view = view_of(VALUES.astype("f4"), memory_space)
    if "SYCL" not in memory_space.name:
        assert vb.takes("jax")(lambda x: x.unsafe_buffer_pointer())(view) == view.data.ptr
    if memory_space != vb.SYCLDeviceUSMSpace and memory_space != vb.SYCLSharedUSMSpace:
        double = vb.takes("jax")(jax.jit(lambda x: 2 * x))
        for part in PARTS:
            np.testing.assert_array_equal(double(view[part]), 2 * VALUES.astype("f4")[part])
        np.testing.assert_array_equal(double(view.T), 2 * VALUES.astype("f4").T)


def test_jax_has_read_its_arguments_when_the_call_returns():
    state = {}
    slowly = jax.jit(lambda x: jax.lax.fori_loop(0, 3000, lambda _, y: jnp.sin(y) * 0 + x, x))
    step = vb.takes("jax")(lambda x: state.update(total=slowly(x)))
    view = vb.zeros(20000, "float32")
    for value in range(3):
        view[...] = value
        step(view)
        view[...] = -1
        assert np.unique(state["total"]).tolist() == [value]
