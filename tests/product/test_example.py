"""examples/lorenz96, from start to plot, and its calls recorded and replayed."""

import os
import re
import subprocess
import sys

import pytest

import viewbridge as vb
from project import BUILD, HAS_CUDA, run

PROGRAM = BUILD / "lorenz96" / "lorenz96"
FRAMEWORK = "cupy" if HAS_CUDA else "numpy"
PREDICT = f"emulator.with_{FRAMEWORK}.predict"
SAME_BITS = rf"bits are equal in 1 part on {'Cuda' if HAS_CUDA else '.*'} and in 3 parts on the CPU"
REFIT = f"""
import viewbridge as vb
from emulator import with_numpy

for call in vb.Recording("run.h5", "emulator.with_{FRAMEWORK}.observe"):
    with_numpy.observe(*call["inputs"].values())
with_numpy.fit()
"""


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    """The folder and the output of a run with no options but the size, and with no PyTorch."""
    folder = tmp_path_factory.mktemp("lorenz96")
    (folder / "sitecustomize.py").write_text("import sys\nsys.modules['torch'] = None\n")
    environment = os.environ | {"PYTHONPATH": str(folder), "VIEWBRIDGE_RECORD": "run.h5"}
    return folder, run(PROGRAM, "--members", "32", cwd=folder, env=environment).stdout


def test_it_needs_no_pytorch(recorded):
    folder, output = recorded
    assert "since PyTorch is not installed" in output
    assert_good_forecasts(output, folder)


def test_with_pytorch_it_exports_the_function_that_it_called(tmp_path):
    output = run(PROGRAM, "--framework", "torch", "--members", "32", cwd=tmp_path).stdout
    assert "with vb.export" in output
    assert_good_forecasts(output, tmp_path)


def assert_good_forecasts(output, folder):
    emulated, bare = map(
        float, re.search(r"^ +0\.50 +(\S+) +(\S+)$", output, re.MULTILINE).groups()
    )
    assert emulated < bare / 3
    assert re.search(r"in the bridge +[\d.]+ us \([\d.]+%", output)
    assert re.search(r"median call spends [\d.]+ us in the bridge", output)
    assert (folder / "lorenz96.png").read_bytes().startswith(b"\x89PNG")
    assert re.search(r"in Python +[\d.]+ us\n +native +[\d.]+ us", output)
    assert float(re.search(r"is within (\S+) of Python's", output)[1]) < 1e-6
    assert re.search(SAME_BITS, output)


def test_with_a_file_it_loads_no_python(recorded):
    environment = os.environ | {"LD_DEBUG": "files"}
    result = run(PROGRAM, "--file", "lorenz96.onnx", cwd=recorded[0], env=environment)
    assert re.search(SAME_BITS, result.stdout)
    assert "libviewbridge" in result.stderr
    assert "libpython" not in result.stderr


def test_the_calls_of_the_file_are_recorded(recorded):
    with vb.Recording(recorded[0] / "run.h5", "lorenz96.onnx") as calls:
        assert len(calls) == 1 + 400 * (1 + 3)
        shapes = [array.shape for at in (0, -1) for array in calls[at]["outputs"].values()]
        assert shapes == [(32, 8), (11, 8)]


@pytest.mark.parametrize(
    ("target", "function", "atol"),
    [
        ("lorenz96.onnx", "lorenz96.onnx", "0"),
        ("refit:with_numpy.predict", "lorenz96.onnx", "1e-8"),
        ("lorenz96.onnx", PREDICT, "1e-11"),
    ],
)
def test_the_file_and_the_function_replay_each_others_calls(recorded, target, function, atol):
    folder, _ = recorded
    (folder / "refit.py").write_text(REFIT)
    command = [sys.executable, "-m", "viewbridge", "replay", "run.h5", target, "--device=cpu"]
    options = [f"--function={function}", "--rtol=0", f"--atol={atol}", "--calls=::25"]
    environment = os.environ | {"PYTHONPATH": str(PROGRAM.parent)}
    output = run(*command, *options, cwd=folder, env=environment).stdout
    assert re.search(r" 0  coupling(_mirror)?\n.*passed", output, re.DOTALL), output


@pytest.mark.parametrize("arguments", [["--members", "0"], ["--framework", "jax"], ["--plot"]])
def test_a_wrong_option_shows_the_usage(arguments):
    result = subprocess.run([PROGRAM, *arguments], capture_output=True, text=True)
    assert (result.returncode, result.stderr[:6]) == (1, "usage:")
