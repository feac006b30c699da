"""`takes` reuses arrays between calls, and nothing that Python does may reveal that."""

import gc
import weakref

import numpy as np
import pytest
import torch

import viewbridge as vb
from project import address, load, on_gpu, run_python


def set_attribute(name, value):
    return lambda x: setattr(x, name, value)


def leave_gradient(x):
    x.requires_grad_().sum().backward()
    x.requires_grad_(False)


def leave_hook(x):
    x.requires_grad_().register_hook(lambda gradient: 2 * gradient)
    x.requires_grad_(False)


CHANGES = {
    "numpy": {
        "shape": lambda x: x.resize(3, 2),
        "rank": lambda x: x.resize(6),
        "writeable": lambda x: x.setflags(write=False),
        "state": lambda x: x.__setstate__(np.ones((2, 3)).__reduce__()[2]),
    },
    "torch": {
        "requires_grad_": lambda x: x.requires_grad_(),
        "unsqueeze_": lambda x: x.unsqueeze_(0),
        "t_": lambda x: x.t_(),
        "set_": lambda x: x.set_(x.clone()),
        "resize_": lambda x: x.resize_(1, 6),
        "as_strided_": lambda x: x.as_strided_((3, 2), (1, 3)),
        "data": lambda x: setattr(x, "data", x.view(6)),
        "grad": lambda x: setattr(x, "grad", torch.ones_like(x)),
        "backward": leave_gradient,
        "hook": leave_hook,
        "grad_fn": lambda x: x.mul_(torch.ones_like(x, requires_grad=True)),
        "attribute": set_attribute("note", 1),
        "class": set_attribute("__class__", torch.nn.Parameter),
    },
    "cupy": {"shape": set_attribute("shape", (3, 2))},
}

KEEPERS = {
    "numpy": {
        "itself": lambda x: x,
        "slice": lambda x: x[:],
        "base": lambda x: x.base,
        "memoryview": memoryview,
        "tensor": torch.from_numpy,
    },
    "torch": {
        "itself": lambda x: x,
        "slice": lambda x: x[:],
        "detach": lambda x: x.detach(),
        "data": lambda x: x.data,
        "storage": lambda x: x.untyped_storage(),
        "capsule": torch.utils.dlpack.to_dlpack,
    },
    "cupy": {
        "itself": lambda x: x,
        "slice": lambda x: x[:],
        "pointer": lambda x: x.data,
        "offset": lambda x: x.data + 8,
        "memory": lambda x: x.data.mem,
        "tensor": torch.from_dlpack,
    },
}

PLACES = [("numpy", "Host"), ("torch", "Host"), ("torch", "Cuda"), ("cupy", "Cuda")]


def cases(table=None):
    rows = [
        (framework, where, *extra)
        for framework, where in PLACES
        for extra in ([(name,) for name in table[framework]] if table else [()])
    ]
    return [on_gpu(*row) if row[1] == "Cuda" else row for row in rows]


class Host:
    """Calls functions on one View that C++ holds, after enough calls for reuse to have begun."""

    def __init__(self, framework, where):
        self.takes = vb.takes(framework, grad=framework == "torch")
        self.space = getattr(load("with_pybind11"), where)
        self.space.hold(self.space.generate(2, 3))
        for _ in range(3):
            self.call(id)

    def call(self, function):
        return self.space.call_function(self.takes(function))


def state_of(x):
    state = [
        type(x),
        tuple(x.shape),
        x.dtype,
        address(x),
        x.tolist(),
        dict(getattr(x, "__dict__", {})),
    ]
    if isinstance(x, torch.Tensor):
        hooks = x._backward_hooks
        return [*state, x.stride(), x.requires_grad, x.grad, x.grad_fn, hooks, x.is_inference()]
    return [*state, x.strides, isinstance(x, np.ndarray) and x.flags.num]


@pytest.mark.parametrize(("framework", "where"), cases())
def test_an_untouched_array_is_reused(framework, where):
    host = Host(framework, where)
    first = host.call(id)
    # These would take over the address of an array that had been freed.
    decoys = [
        host.space.held().to_torch() if framework == "torch" else host.space.held().to_xp()
        for _ in range(64)
    ]
    assert host.call(id) == first not in map(id, decoys)


@pytest.mark.parametrize(("framework", "where", "change"), cases(CHANGES))
def test_a_changed_array_is_not_seen_again(framework, where, change):
    host = Host(framework, where)
    fresh = host.call(state_of)
    host.call(lambda x: bool([CHANGES[framework][change](x)]))
    assert host.space.use_count() == 1
    assert host.call(state_of) == fresh


@pytest.mark.parametrize(("framework", "where", "keeper"), cases(KEEPERS))
def test_what_is_kept_keeps_the_view_alive(framework, where, keeper):
    host = Host(framework, where)
    kept = [host.call(KEEPERS[framework][keeper])]
    assert host.space.use_count() == 2
    assert not host.call(lambda x: x is kept[0])
    assert host.space.use_count() == 2
    kept.clear()
    assert host.space.use_count() == 1


@pytest.mark.parametrize(("framework", "where"), cases())
def test_a_weak_reference_dies_with_the_call(framework, where):
    assert Host(framework, where).call(weakref.ref)() is None


@pytest.mark.parametrize(("framework", "where"), cases())
def test_a_nested_call_gets_an_array_of_its_own(framework, where):
    host = Host(framework, where)
    assert host.call(lambda outer: host.call(lambda inner: inner is not outer))
    assert host.space.use_count() == 1


@pytest.mark.parametrize(("framework", "where"), cases())
def test_the_collector_cannot_find_an_idle_array(framework, where):
    idle = Host(framework, where).call(id)
    assert idle not in map(id, gc.get_objects())


@pytest.mark.parametrize("where", ["Host", on_gpu("Cuda")])
def test_inference_mode_leaves_no_trace(where):
    with torch.inference_mode():
        host = Host("torch", where)
        inside = host.call(state_of)
    assert host.call(state_of) == inside
    host.call(torch.inference_mode()(lambda x: bool([x.add_(1)])))
    host.call(lambda x: bool([x.add_(1)]))
    assert (host.space.read(0, 0), host.space.use_count()) == (2, 1)


@pytest.mark.parametrize("framework", ["numpy", "torch"])
def test_more_views_than_are_remembered_each_get_their_own_memory(framework):
    grid = np.arange(6000.0).reshape(3000, 2)
    views = [vb.asview(grid[row : row + 1 + row % 3, :: 1 + row % 2]) for row in range(len(grid))]
    fresh = vb.to_numpy if framework == "numpy" else vb.to_torch
    through_takes = vb.takes(framework)(state_of)
    for view in views:
        assert [through_takes(view) for _ in range(3)] == [state_of(fresh(view))] * 3


def test_reuse_works_without_the_exchange_table_of_newer_pytorch():
    output = run_python("""
import numpy as np, torch, viewbridge as vb
torch.Tensor.__dlpack_c_exchange_api__ = None
view = vb.asview(np.zeros(2))
version = vb.takes("torch")(lambda x: x.add_(1)._version)
shape = vb.takes("torch")(lambda x: tuple(x.unsqueeze_(0).shape))
print([version(view) for _ in range(3)][-1], shape(view), shape(view))
""")
    assert output == "2 (1, 2) (1, 2)\n"


def test_an_untested_version_of_pytorch_gets_new_tensors():
    output = run_python("""
import numpy as np, torch, viewbridge as vb
torch.__version__ = "2.110.0"
view = vb.asview(np.zeros(2))
version = vb.takes("torch")(lambda x: x.add_(1)._version)
print({version(view) for _ in range(5)}, view[0])
""")
    assert output == "{1} 5.0\n"
