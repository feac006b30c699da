"""A C++ host that records an exported file and its own routines, and ends in many ways."""

import os
import signal
import subprocess

import pytest

import viewbridge as vb
from project import PROGRAMS, ROOT

MODEL = ROOT / "tests/library/root.onnx"


def run_host(end, path):
    command = ["prlimit", "--core=0", PROGRAMS / "recording_host", MODEL, end]
    environment = os.environ | {"VIEWBRIDGE_RECORD": str(path)}
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=100)


@pytest.mark.parametrize(
    ("end", "status"),
    [
        ("return", 0),
        ("exit on a thread", 0),
        ("exit inside", 1),
        ("abort", -signal.SIGABRT),
        ("abort inside", -signal.SIGABRT),
    ],
)
def test_every_call_is_saved_however_the_host_ends(end, status, tmp_path):
    path = tmp_path / "run.h5"
    result = run_host(end, path)
    assert (result.returncode, result.stderr) == (status, "")
    assert (tmp_path / "run.h5.queue").exists() == (status < 0)
    calls = vb.Recording(path, failed=True)
    names = [str(MODEL), "routine#1", "routine#2", "passing", "physics"]
    assert [(call["function"], call["step"]) for call in calls] == [
        (name, step) for step in range(4) for name in names
    ]
    root, twice, thrice, _, last = calls[-5:]
    assert (list(root["inputs"]), root["outputs"]["argument2"][0, 0], root["time"]) == (
        ["argument1"],
        3,
        1.5,
    )
    assert (twice["outputs"], thrice["outputs"]) == ({"result": 6}, {"result": 9})
    assert last["inputs"]["argument1"][0, 0] == 9
    assert bool(last["error"]) == end.endswith("inside")
    assert list(calls[4]["outputs"]) == ["result.0", "result.1.up.0"]


def test_a_guards_routine_skips_no_row_that_is_saved_as_training_data(tmp_path):
    assert run_host("fall back", tmp_path / "run.h5").returncode == 0
    for name, rows in ("whole", 4), ("bad", 2):
        saved = vb.Recording(tmp_path / "run.h5", name).rows()[:]["outputs"]["argument2"]
        assert saved.tolist() == [[7, 7, 7]] * rows


def test_a_path_that_cannot_be_written_stops_it_when_it_opens_a_model(tmp_path):
    (tmp_path / "mine").touch()
    result = run_host("return", tmp_path / "mine/run.h5")
    assert (result.returncode, result.stdout) == (2, "")
    assert result.stderr.startswith(f"VIEWBRIDGE_RECORD: cannot write {tmp_path}/mine/run.h5")
