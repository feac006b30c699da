"""`takes(graph=True)` from Python. tests/cpp/graphs_test.cpp has it from a host on a GPU."""

import functools
import gc
import pickle
import types
import weakref

import numpy as np
import pytest
import torch

import viewbridge as vb
from project import needs_cuda
from viewbridge._graphs import arrays_of

WEIGHTS = vb.zeros(1)
UNUSED = vb.zeros(1)


def add(x, dt):
    x += dt
    return "a result"


def test_on_the_host_it_is_a_plain_call():
    step = vb.takes("torch", graph=True)(add)
    x = np.zeros(3)
    assert [step(vb.asview(x), 0.5) for _ in range(6)] == ["a result"] * 6
    assert x.tolist() == [3, 3, 3]


@pytest.mark.parametrize("framework", ["numpy", "jax", "dpnp"])
def test_other_frameworks_are_refused(framework):
    with pytest.raises(ValueError, match="graph=True needs 'torch', 'cupy' or 'xp'"):
        vb.takes(framework, graph=True)


def test_a_pickle_keeps_the_option():
    step = vb.takes("torch", graph=True)(functools.partial(add, dt=1))
    assert pickle.loads(pickle.dumps(step))._reduced[1][-1] is True


def test_a_functions_own_arrays_are_found_wherever_it_keeps_them():
    closed, default, attribute, imported = (vb.zeros(1) for _ in range(4))
    module = types.ModuleType("settings")
    module.scale, module.unused = imported, UNUSED

    class Model(torch.nn.Module):
        def forward(self, x, bias=default):
            return [WEIGHTS * closed for _ in x]

    model = Model()
    model.state = {"history": [attribute]}
    step = eval("lambda x: model(x) * settings.scale", {"model": model, "settings": module})
    found = arrays_of(step)
    assert found.is_complete
    assert set(map(id, found.arrays)) == set(
        map(id, [WEIGHTS, closed, default, attribute, imported])
    )
    assert not arrays_of(step).has_more_than(found)
    model.state["history"].append(vb.zeros(1))
    assert arrays_of(step).has_more_than(found)


@needs_cuda
@pytest.mark.parametrize("framework", ["torch", "cupy"])
def test_each_object_of_a_method_has_its_own_graphs(framework):
    class Scaler:
        def __init__(self, factor):
            self.factor, self.runs = factor, 0

        @vb.takes(framework, graph=True)
        def add(self, x, dt):
            self.runs += 1
            x += self.factor * dt

    x = vb.zeros(3, space=vb.CudaSpace)
    scalers = [Scaler(1), Scaler(10)]
    for _ in range(10):
        for scaler in scalers:
            scaler.add(x, 0.5)
    assert x[0] == 55
    assert [scaler.runs for scaler in scalers] == [4, 4]


@needs_cuda
def test_an_object_that_owns_its_graphed_function_is_collected():
    class Owner:
        def __init__(self):
            self.factor = 2
            self.add = vb.takes("torch", graph=True)(lambda x: (x.add_(self.factor), None)[1])

    owner, x = Owner(), vb.zeros(3, space=vb.CudaSpace)
    for _ in range(5):
        owner.add(x)
    assert x[0] == 10
    watcher = weakref.ref(owner)
    del owner
    gc.collect()
    assert watcher() is None
