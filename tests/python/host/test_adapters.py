"""The pybind11 and nanobind headers."""

import types
import weakref

import jax
import numpy as np
import pytest
import torch

import viewbridge as vb
from project import address, run_python


def test_a_bound_function_returns_a_view(bound_space):
    view = bound_space.generate(2, 2)
    assert isinstance(view, vb.View)
    assert (view.label, view.to_xp().tolist()) == ("field", [[0, 1], [2, 3]])


def test_a_returned_in_is_read_only(bound_space):
    assert bound_space.held_readonly().readonly


def test_a_bare_call_passes_a_view(bound_space):
    bound_space.call_bare(lambda view: vb.to_xp(view).fill(7))
    assert (bound_space.read(1, 2), bound_space.use_count()) == (7, 1)


@pytest.mark.parametrize("framework", ["xp", "torch"])
def test_takes_works_through_a_bare_call(bound_space, framework):
    @vb.takes(framework)
    def add(x):
        x += 1

    for _ in range(4):
        bound_space.call_bare(add)
    assert (bound_space.read(0, 0), bound_space.use_count()) == (4, 1)


def test_views_in_and_objects_convert(extension):
    module = types.SimpleNamespace(
        f=lambda *views: [(v.readonly, address(v.to_numpy())) for v in views]
    )
    array = np.zeros((1, 1))
    found = extension.call_with_each_kind(module, array)
    assert found == [(readonly, address(array)) for readonly in (False, True, False, False, True)]


def test_a_bound_function_keeps_its_argument_alive(extension):
    array = np.ones((2, 2))
    watch = weakref.ref(array)
    extension.Host.hold(array)
    del array
    assert watch() is not None
    extension.Host.hold(extension.Host.generate(0, 0))
    assert watch() is None


def test_an_unmanaged_parameter_shares_memory(extension):
    tensor = torch.ones(2, dtype=torch.float64)
    extension.double_in_place(tensor)
    assert tensor.tolist() == [2, 2]


def test_a_wrong_array_is_refused_with_the_reason(extension):
    with pytest.raises(TypeError, match="expected dtype float64, got int64"):
        extension.Host.hold(np.ones((2, 2), np.int64))
    with pytest.raises(TypeError, match="incompatible function arguments"):
        extension.Host.hold("text")


def test_a_writable_view_refuses_a_jax_array(extension):
    with jax.enable_x64(True), pytest.raises(TypeError, match="writable array, got a read-only"):
        extension.Host.hold(jax.device_put(np.ones((2, 2)), jax.devices("cpu")[0]))


@pytest.mark.parametrize(("shape", "strides"), [((1, 9), (77, 1)), ((9, 1), (1, 77))])
def test_an_axis_of_length_one_may_claim_any_stride(extension, shape, strides):
    tensor = torch.arange(9.0).double().as_strided(shape, strides)
    extension.Host.hold(tensor)
    assert extension.Host.read(shape[0] - 1, shape[1] - 1) == 8
    assert memoryview(vb.asview(tensor)).f_contiguous


def test_overloads_are_chosen_by_element_type(extension):
    arguments = [np.ones(1), np.ones(1, np.float32), 1.0, 1, np.float32(1)]
    assert [extension.overloaded(argument) for argument in arguments] == [64, 32, 0, 0, 0]


@pytest.mark.parametrize(
    "modules", [("with_pybind11", "with_nanobind"), ("with_nanobind", "with_pybind11")]
)
def test_arrays_cross_modules_and_outlive_kokkos(modules):
    output = run_python(f"""
import {modules[0]} as first, {modules[1]} as second
view = first.Host.generate(1, 2)
second.Host.hold(view)
array = second.Host.held().to_numpy()
first.finalize()
second.finalize()
print(view.label, array.tolist())
del view
""")
    assert output == "field [[0.0, 1.0]]\n"


def test_the_last_tensor_may_die_on_another_thread_or_at_exit():
    output = run_python("""
import threading, with_pybind11 as module
space = module.Host
space.hold(space.generate(1, 2))
tensors = [space.held().to_torch(), space.held().to_torch()]
thread = threading.Thread(target=tensors.pop)
thread.start()
thread.join()
print(space.use_count())
module.finalize()
""")
    assert output == "2\n"
