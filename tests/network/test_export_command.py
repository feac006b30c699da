"""`python -m viewbridge export`, with a recording for its examples."""

import sys

import pytest

from commands import command
from exported_files import edges_of, metadata_of
from recorded_runs import record

HOST = """
def step(t, fields, dt, scheme, log, heating):
    heating.to_numpy()[...] = 0
def other(x):
    pass
for rows, scheme in [(0, "deep"), (4, "deep"), (7, "shallow"), (200, "deep")]:
    t, q, heating = (vb.asview(np.full((rows, 3), value)) for value in (rows + 0.5, 0.1, 0.0))
    call(step, read(t), {"q": q}, 0.5, scheme, print, heating=out(heating))
    intents.clear()
call(other, vb.zeros(2))
"""
MODEL = """
import torch
import viewbridge as vb

@vb.takes("torch", dtype={"t": "float32"})
def step(t, fields, dt, scheme, log, heating):
    fields["q"] *= dt if scheme == "deep" else 2
    return t * 2

def writes_its_input(t, fields, dt, scheme, log, heating):
    t += 1

def is_wrong_later(t, fields, dt, scheme, log, heating):
    return t.clamp(max=100) if torch.compiler.is_exporting() else t
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    record(folder, HOST)
    (folder / "model.py").write_text(MODEL)
    return folder


@pytest.fixture(autouse=True)
def _in_the_folder(folder, monkeypatch):
    monkeypatch.chdir(folder)
    monkeypatch.syspath_prepend(folder)
    yield
    sys.modules.pop("model", None)


def test_the_first_call_with_rows_is_the_example():
    status, output, errors = command("export", "model:step", "--like", "run.h5", "-o", "step.onnx")
    assert (status, output, errors) == (0, "wrote step.onnx, which agrees with model:step\n", "")
    assert edges_of("step.onnx") == (
        {"t": "float32 rows 3", "fields.q": "float64 rows 3", "dt": "float64"},
        {"fields.q:out": "float64 rows 3", "return": "float32 rows 3"},
    )
    assert metadata_of("step.onnx")["viewbridge.frozen.scheme"] == "deep"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("model:writes_its_input --function model.step", '"t", which is read-only'),
        ("model:is_wrong_later --function model.step", "on a later call"),
        ("model:writes_its_input", "Choose one with --function"),
        ("model:missing --function model.step", "export: cannot load model:missing"),
        ("model:step --rows first", "expected an axis or none"),
        ("model:step --like missing.h5", "missing.h5"),
        ("model:step -o run.h5", "is the recording"),
    ],
)
def test_a_refusal_is_a_message_and_writes_nothing(words, message, folder):
    before = {path: path.read_bytes() for path in folder.glob("*.*")}
    status, _, errors = command("export", "--like", "run.h5", "-o", "new.onnx", *words.split())
    assert status == 2
    assert message in errors
    assert {path: path.read_bytes() for path in folder.glob("*.*")} == before


def test_it_does_not_write_over_a_file_of_one_rank(folder, tmp_path):
    stored = (folder / "run.h5").read_bytes()
    whole, part = tmp_path / "ranks.h5", tmp_path / "ranks.rank0.h5"
    part.write_bytes(stored)
    status, _, errors = command("export", "model:step", "--like", str(whole), "-o", str(part))
    assert (status, "is the recording" in errors, part.read_bytes()) == (2, True, stored)
