"""`python -m viewbridge range`, and the guard's kernels as far as a CPU can try them."""

import subprocess
import sys

import pytest

import hooks
from commands import command
from recorded_runs import record

RUN = """
def step(t, mask, fields, dt, dq):
    return dq

for rows in 2, 0, 3:
    t = vb.zeros((rows, 2), label="air temperature")
    t[...] = np.arange(rows)[:, None] + np.array([200.0, 300.0])
    mask = read(vb.asview(np.array([np.nan, 1.0, 2.0, 1.0], "f4")))
    fields = {"q": read(vb.asview(np.full(rows, 0.1)))}
    call(step, read(t), mask, fields, dt=rows + 0.5, dq=out(vb.zeros((rows, 2))))
"""


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    return record(tmp_path_factory.mktemp("range"), RUN)


@pytest.mark.parametrize(
    ("options", "temperature", "dt"),
    [
        ([], "200.0 302.0", "0.5 3.5"),
        (["--by-row=0"], "200.0 202.0  300.0 302.0", "0.5 3.5"),
        (["--by-row=0", "--calls=:1"], "200.0 201.0  300.0 301.0", "2.5 2.5"),
    ],
)
def test_each_input_gets_a_line_under_a_name_that_a_guard_knows(
    recording, tmp_path, options, temperature, dt
):
    path = tmp_path / "range.txt"
    assert command("range", str(recording), "-o", str(path), *options) == (0, "", "")
    assert dict(line.split(": ") for line in path.read_text().splitlines()[1:]) == {
        "air temperature": temperature,
        "argument2": "1.0 2.0  nan",
        "argument3.q": "0.1 0.1",
        "dt": dt,
    }


BLOCKS = """
def step(t, surface, dq): return dq
def again(t, surface, dq): return dq

for block, function in enumerate([step, step, again, again]):
    t, surface = vb.zeros((2, 3), label=f"t of block {block}"), vb.zeros(3, label="surface")
    t[...], surface[...] = np.array([[200.0], [300.0]]) + block, np.arange(3.0)
    call(function, read(t), read(surface), out(vb.zeros((2, 3))))
"""


def test_an_input_whose_label_varies_goes_by_its_position(tmp_path):
    path, options = tmp_path / "range.txt", ["--function=model.step", "--function=model.again"]
    command("range", str(record(tmp_path, BLOCKS)), "-o", str(path), "--by-row=1", *options)
    assert path.read_text().splitlines()[1:] == [
        "argument1: 200.0 203.0  300.0 303.0",
        "surface: 0.0 2.0",
    ]


def test_a_margin_widens_each_range(recording, tmp_path):
    command("range", str(recording), "-o", str(tmp_path / "range.txt"), "--margin=0.5")
    assert "dt: -1.0 5.0\n" in (tmp_path / "range.txt").read_text()


def test_it_does_not_write_over_the_recording(recording):
    status, _, errors = command("range", str(recording), "-o", str(recording))
    assert (status, "is an HDF5 file" in errors) == (2, True)


def test_it_writes_to_a_pipe(recording):
    words = [sys.executable, "-m", "viewbridge", "range", recording, "-o", "/dev/stdout"]
    assert "dt: 0.5 3.5\n" in subprocess.check_output(words, text=True, timeout=60)


def test_steps_choose_calls(tmp_path):
    run = "for step in range(5):\n    vb.set_step(10 * step)\n    call(count, vb.zeros(1), step)"
    path = tmp_path / "range.txt"
    assert command("range", str(record(tmp_path, run)), "-o", str(path), "--steps=10:40")[0] == 0
    assert "argument2: 1.0 3.0\n" in path.read_text()


def test_figures_refuses_another_kind_of_file(recording):
    status, _, errors = command("figures", str(recording))
    assert (status, "run.h5: expected the figures of a shadow" in errors) == (2, True)


@pytest.mark.parametrize("architecture", ["sm_75", "sm_90"])
def test_the_guards_kernels_compile(architecture, tmp_path, monkeypatch):
    monkeypatch.setenv("VIEWBRIDGE_CACHE_DIR", str(tmp_path))
    assert hooks.compile_guard(architecture).startswith(b"\x7fELF")
