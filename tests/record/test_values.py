"""Results of any form, objects of one class, and the size that many parts take."""

import h5py
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import viewbridge as vb
from recorded_runs import record
from viewbridge._recording.reader import StoredFile
from viewbridge._recording.stored_call import StoredCall
from viewbridge._recording.values import Call, Captured, Traits
from viewbridge._recording.writing.store import Store

RESULTS = """
import dataclasses
@dataclasses.dataclass
class Fluxes:
    up: object
    by_band: dict

def deep():
    result = np.arange(2.0)
    for level in range(50):
        result = {"a": [result]}
    return result

def circular():
    result = [1]
    result.append(result)
    return result

def numbers(*values):
    return Fluxes(np.float32(0.5), {3: np.ones(1), "b": list(values)})

call(deep), call(circular)
call(numbers, 0.1, -0.0, 5e-324, 1e308, float("-inf"), 2.0, -2**63, 'a"\\\\\\n')
"""


def test_a_result_is_saved_at_any_depth(tmp_path):
    deep, circular, numbers = (call["outputs"] for call in vb.Recording(record(tmp_path, RESULTS)))
    np.testing.assert_equal(list(deep.values()), [[0, 1]])
    assert circular == {"result.0": 1}
    assert (numbers.pop("result.up"), numbers.pop("result.by_band.3")) == (0.5, [1])
    expected = [0.1, -0.0, 5e-324, 1e308, float("-inf"), 2.0, -(2**63), 'a"\\\n']
    assert repr(list(numbers.values())) == repr(expected)


OBJECTS = """
class Net:
    def __init__(self, weight):
        self.weight = weight
    def forward(self):
        return self.weight

short, long = Net(2), Net(-5)
for step in range(4):
    call(short.forward), call(long.forward)
    call(lambda: step)
del short
call(Net(7).forward)
"""


def test_objects_of_one_class_are_told_apart(tmp_path):
    path = record(tmp_path, OBJECTS, VIEWBRIDGE_RECORD_EVERY="2")
    results = {
        name: [(call["call"], call["outputs"]["result"]) for call in vb.Recording(path, name)]
        for name in vb.Recording(path).functions
    }
    assert results == {
        "model.forward#1": [(0, 2), (2, 2)],
        "model.forward#2": [(0, -5), (2, -5)],
        "model.forward#3": [(0, 7)],
        "model.<lambda>": [(0, 0), (2, 2)],
    }
    assert len(vb.Recording(path, "model.forward")) == 5


GROWING = """
def blocks():
    views = [read(vb.zeros(128, label=f"block {at}")) for at in range(200)]
    for step in range(1000):
        call(lambda *views: views[0], views[step % 200], y)

def history(item):
    kept = []
    for step in range(150):
        call(lambda: (kept.append(item(step)), kept)[1])

y = out(vb.zeros(128))
for name, action in {
    "blocks": blocks,
    "list": lambda: [call(lambda: [0.5] * 5000) for _ in range(3)],
    "numbers": lambda: history(float),
    "arrays": lambda: history(lambda step: np.full(4, step)),
    "dicts": lambda: history(lambda step: {"step": step, "loss": None}),
    "keys": lambda: [call(lambda: {f"step {step}": step}) for step in range(150)],
}.items():
    assert in_child(action, VIEWBRIDGE_RECORD=f"{name}.h5") == 0
"""


def test_many_parts_take_no_more_room_than_their_values_need(tmp_path):
    record(tmp_path, GROWING)
    last = {}
    limits = {"blocks": 2.4, "list": 0.3, "numbers": 1.5, "arrays": 3, "dicts": 1.5, "keys": 1}
    for name, megabytes in limits.items():
        path = tmp_path / f"{name}.h5"
        with h5py.File(path) as file:
            assert (len(file) <= 16, path.stat().st_size < megabytes * 1e6) == (True, True), name
        call = vb.Recording(path)[-1]
        last[name] = list((call["inputs"] or call["outputs"]).items())[-1]
    expected = {"blocks": ("block_199", np.zeros(128)), "list": ("result.4999", 0.5)}
    expected |= {"numbers": ("result.149", 149), "arrays": ("result.149", np.full(4, 149))}
    expected |= {"dicts": ("result.149.step", 149), "keys": ("result.step_149", 149)}
    np.testing.assert_equal(last, expected)


def captured(length, dtype):
    values = np.arange(length).astype(dtype)
    traits = Traits(dtype, "inout", "HostSpace", "LayoutRight", "", -1)
    return Captured(traits, "", (length,), (1,), values)


LEAVES = st.one_of(
    st.booleans(),
    st.integers(),
    st.floats(),
    st.text(max_size=3),
    st.builds(captured, st.integers(0, 5), st.sampled_from(["float32", "int8", "complex128"])),
)
TREES = st.recursive(
    LEAVES,
    lambda parts: st.one_of(
        st.lists(parts, max_size=3),
        st.builds(lambda part, other: (part,) * 70 + other, parts, st.sampled_from([(), (1,)])),
        st.dictionaries(st.sampled_from("abc"), parts),
    ),
    max_leaves=3,
)


def leaves_in(value):
    if isinstance(value, list | tuple | dict):
        parts = value.values() if isinstance(value, dict) else value
        return [leaf for part in parts for leaf in leaves_in(part)]
    return [value.before if isinstance(value, Captured) else value]


@given(TREES.filter(lambda tree: len(leaves_in(tree)) < 300))
def test_any_result_comes_back_however_it_is_stored(result):
    with h5py.File("run.h5", "w", driver="core", backing_store=False) as file:
        file.attrs.update(format="viewbridge recording", format_version=2, run=1, rank=0, ranks=1)
        file.attrs["launch"] = ""
        Store(file).append([Call("f", 1, (), 0, -1, 0.0, [], {}, result, None, 0.0, 0)])
        found = StoredCall(StoredFile(file).series("f"), 0, "f", 1, 0).outputs
    expected = leaves_in(result)
    assert list(map(type, found.values())) == list(map(type, expected))
    np.testing.assert_equal(list(found.values()), expected)
