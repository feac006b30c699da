"""examples/lorenz96, from start to plot."""

import re
import subprocess

import pytest

from project import BUILD, HAS_CUDA, run

PROGRAM = BUILD / "lorenz96" / "lorenz96"


@pytest.mark.parametrize("framework", ["cupy" if HAS_CUDA else "numpy", "torch"])
def test_the_emulator_beats_no_parameterization(framework, tmp_path):
    output = run(PROGRAM, "--framework", framework, "--members", "32", cwd=tmp_path).stdout
    emulated, bare = map(
        float, re.search(r"^ +0\.50 +(\S+) +(\S+)$", output, re.MULTILINE).groups()
    )
    assert emulated < bare / 3
    assert re.search(r"in the bridge +[\d.]+ us \([\d.]+%", output)
    assert (tmp_path / "lorenz96.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("arguments", [["--members", "0"], ["--framework", "jax"], ["--plot"]])
def test_a_wrong_option_shows_the_usage(arguments):
    result = subprocess.run([PROGRAM, *arguments], capture_output=True, text=True)
    assert (result.returncode, result.stderr[:6]) == (1, "usage:")
