"""A label is any text, or from C++ any bytes, and stays text wherever it is written."""

import json
import pickle

import h5py
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import viewbridge as vb
from commands import command
from project import run_python
from recorded_runs import record
from viewbridge import tools

HARD = [
    'a "b" \\ c\nd\r\t',
    "é温😀",
    "\x1b[2J\x7f\x85\x9b\u2028\u202e",
    "%s%n{0}$x",
    "../x",
    "\ud800",
]
LABELS = st.text(st.characters(exclude_characters="\0")) | st.sampled_from(HARD)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("labels")


def as_tools_give(label):
    return label.encode(errors="backslashreplace").decode()


@given(label=LABELS)
@example(label="".join(HARD))
def test_it_survives_a_pickle_a_trace_and_a_report(folder, label):
    trace = folder / "trace.rank0.run1.json"
    with tools.Trace(trace), tools.Timer() as timer, tools.Memory() as memory, tools.region(label):
        view = vb.zeros(1, label=label)
    assert pickle.loads(pickle.dumps(view)).label == label
    assert repr(label) in repr(view)

    tables = {"times": timer.tables()["times"], "labels": memory.tables()["labels"]}
    run = {"ranks": 0, "tools": "", "started": 0}
    (folder / "timer.rank0.run1.json").write_text(
        json.dumps({"format": 1, **run, "tables": tables})
    )
    merged = json.loads(command("report", str(folder), "--json")[1])
    events = json.loads((folder / "trace.json").read_text("utf-8"))
    found = [merged["times"][0]["name"], merged["labels"][0]["label"], events[1]["name"]]
    assert found == [as_tools_give(label)] * 3
    lines = command("report", str(folder))[1].splitlines()
    assert len(lines) == 7
    assert all(line.isprintable() for line in lines)


def test_bytes_from_kokkos_are_escaped_as_python_would():
    output = run_python("""
import itertools, profiled, viewbridge as vb
edges = bytes.fromhex("22 5c 7f 80 8f 90 9f a0 bf c1 c2 df e0 ed ef f0 f4 f5")
sequences = b" ".join(map(bytes, itertools.product(edges, edges, b"a\\x80\\xbf", b"a\\x80")))
labels = [sequences, *("😀".encode()[:length] for length in (1, 2, 3))]
vb.initialize()
with vb.tools.Memory() as memory:
    found = [profiled.allocate(label).label for label in labels]
expected = [label.decode(errors="backslashreplace") for label in labels]
heard = [row["label"] for row in memory.tables()["labels"]]
print(found[1:] == expected[1:], heard == expected)  # an old Kokkos shortens a View's label
vb.finalize()
""")
    assert output == "True True\n"


RECORDED = """
import json
def keep(*views, **named):
    pass
def fail(text):
    raise RuntimeError(text)
labels = json.loads(sys.argv[1])
call(keep, *(vb.zeros(1, label=label) for label in labels), texts=labels)
call(keep, **{label: 1 for label in labels if "\\ud800" not in label})
try:
    call(fail, labels[0] + labels[1])
except RuntimeError:
    pass
"""


def test_a_recording_keeps_it_under_a_name_that_any_reader_takes(tmp_path):
    labels = [*HARD, "a\0b", ".", "call", "温" * 100, "温" * 101, "x" * 70_000]
    path = record(tmp_path, RECORDED, json.dumps(labels))
    with vb.Recording(path, failed=True) as calls:
        views, named, failed = calls
        signatures = [calls._read(index).signature for index in range(2)]
    assert [node["label"] for node in signatures[0]["arguments"]["items"]] == labels
    assert list(views["inputs"].values())[len(labels) :] == labels
    assert list(signatures[1]["keywords"]["entries"]) == [x for x in labels if x != "\ud800"]
    assert len(named["inputs"]) == len(labels) - 1
    assert failed["error"] == f"RuntimeError: {labels[0]}{labels[1]}"
    with h5py.File(path) as file:
        names = [name for group in file.values() for name in group]
    assert all(name.isprintable() and len(name.encode()) <= 256 for name in names)
