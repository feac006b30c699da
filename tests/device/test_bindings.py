"""Which changes in Python make a graph stale. tests/cpp/graphs_test.cpp has the replays."""

import ctypes
import sys
import types

import pytest

from viewbridge._bindings import Bindings
from viewbridge._graphs import arrays_of

MODEL = """
import argparse, dataclasses, functools, types, torch
scale, t, runs = 2.0, 0, 0
settings = types.ModuleType("settings")
settings.gain = settings.unused = 1.5
options = argparse.Namespace(rate=0.5, step=0)
table = {"a": 1.5, "nested": ({"b": 2.5},)}
net = torch.nn.Sequential(torch.nn.Linear(2, 2), torch.nn.LeakyReLU())
pending = []

@dataclasses.dataclass(slots=True)
class Limits:
    top: float = 9.0
    uses: int = 0
limits = Limits()

def close(factor):
    def rebind(value):
        nonlocal factor
        factor = value
    return lambda x: x * factor, rebind
closed, rebind = close(4.0)

@torch.no_grad()
def helper(x, by):
    return x * scale * by.rate
partial = functools.partial(helper, by=options)

class Model:
    shared = 3.0
    def __init__(self):
        self.dt, self.steps, self.calls = 0.25, 0, 0
    @property
    def double(self):
        return 2 * self.dt
    def advance(self):
        self.steps += 1
    def step(self, x):
        global runs
        runs += 1
        self.calls += 1
        limits.uses += 1
        x = closed(partial(net(x))).t() * self.double * self.shared * settings.gain
        return x * table["a"] * limits.top * len(pending)
model = Model()

def set_dt(value):
    model.dt = value
for _ in range(2000):  # so that Python specializes the store
    set_dt(0.25)
"""


def captured(source=MODEL):
    scope = {"__name__": "model"}
    exec(source, scope)
    bindings = Bindings(scope["Model"].step, scope["model"])
    scope["model"].step(scope["torch"].ones(1, 2))
    bindings.ignore_changed()
    return scope, bindings


def signs_of(bindings):
    """What C++ sees without the GIL. From Python 3.12 it is told of a change to a dict."""
    tables = bindings.tables if sys.version_info >= (3, 12) else []
    entries = [list(map(id, table.values())) for table in tables]
    return [ctypes.string_at(*span) for span in bindings.spans], entries


@pytest.mark.parametrize(
    "change",
    [
        "scale = 3.0",
        "scale = 2",
        "del scale",
        "len = bool",
        "helper = partial = abs",
        "net = torch.nn.Identity()",
        "net[0] = torch.nn.Linear(2, 2)",
        "net[0].weight = torch.nn.Parameter(torch.ones(2, 2))",
        "net[1].negative_slope = 0.5",
        "net.eval()",
        "net.forward = abs",
        "net.register_forward_hook(print)",
        "settings.gain = 2.5",
        "options.rate = 1.5",
        "table['a'] = 0.5",
        "table['new'] = 0.5",
        "table['nested'][0]['b'] = 0.5",
        "pending.append(1)",
        "limits.top = 1.0",
        "rebind(5.0)",
        "set_dt(0.5)",
        "Model.shared = 1.0",
        "model.shared = 1.0",
    ],
)
def test_a_change_shows_without_the_gil_and_is_found_once(change):
    scope, bindings = captured()
    assert bindings.can_be_watched()
    before = signs_of(bindings)
    exec(change, scope)
    assert signs_of(bindings) != before
    assert bindings.update()
    assert not bindings.update()


@pytest.mark.parametrize(
    "change",
    [
        "t += 1",
        "model.advance()",
        "options.step += 1",
        "settings.unused = 0",
        "scale = float('2')",
        "net[0].weight.data.mul_(2)",
        "model.step(torch.ones(1, 2))",
    ],
)
def test_what_the_function_does_not_read_or_changes_itself_keeps_the_graph(change):
    scope, bindings = captured()
    exec(change, scope)
    assert not bindings.update()


def test_entries_of_a_list_are_compared_under_the_gil():
    scope, bindings = captured(MODEL + "pending.append([0.0])")
    assert not bindings.can_be_watched()
    scope["pending"][0][0] = -0.0
    assert bindings.update()


def test_with_a_computed_name_every_attribute_counts():
    scope, bindings = captured(MODEL + "closed = lambda x: x * getattr(options, 's' + 'tep')")
    scope["options"].step += 1
    assert bindings.update()


def test_an_attribute_that_is_only_asked_for_may_appear():
    scope, bindings = captured(MODEL + "closed = lambda x: x * hasattr(options, 'boost')")
    before = signs_of(bindings)
    scope["options"].boost = True
    assert signs_of(bindings) != before
    assert bindings.update()


@pytest.mark.parametrize("other", ["bank[1]", "bank[0].t()", "bank[0, :1]"])
def test_a_weight_may_be_pointed_at_other_elements_of_its_storage(other):
    source = """
class OnGpu(torch.Tensor):
    is_cuda = True
bank = torch.ones(2, 2, 2)
weight = bank[0].as_subclass(OnGpu)
closed = lambda x: x * weight.numel()
"""
    scope, bindings = captured(MODEL + source)
    before = signs_of(bindings)
    exec(f"weight.data = {other}", scope)
    assert signs_of(bindings) != before
    assert bindings.update()


def test_a_weak_proxy_is_left_alone():
    source = """
import collections, weakref
owner = collections.OrderedDict(gain=2.0)
proxy = weakref.proxy(owner)
closed = lambda x: x * proxy["gain"]
"""
    assert not captured(MODEL + source)[1].update()


def test_a_long_chain_of_objects_is_followed_to_its_end():
    chain = last = types.SimpleNamespace(gain=1.0)
    for _ in range(20_000):
        chain = types.SimpleNamespace(inner=chain)
    bindings = Bindings(lambda: chain.inner.gain)
    last.gain = 2.0
    assert bindings.update()


def test_an_earlier_graph_leads_to_no_arrays():
    source = "import viewbridge\nunrelated = viewbridge.zeros(3)"
    assert not arrays_of([captured(MODEL + source)[1]]).arrays
