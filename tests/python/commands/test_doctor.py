"""`python -m viewbridge doctor`."""

import os
import subprocess
import sys

import numpy as np
import pytest

import viewbridge as vb
from project import HAS_MPI, run
from viewbridge._core import is_available

DOCTOR = [sys.executable, "-m", "viewbridge", "doctor"]


def test_it_tries_the_back_ends_and_the_libraries():
    output = run(*DOCTOR).stdout
    has_gpu = is_available(vb.CudaSpace)
    spaces = "HostSpace and CudaSpace" if has_gpu else "HostSpace"
    assert f"ok      numpy: {np.__version__}, shares HostSpace\n" in output
    assert output.count(f"shares {spaces}\n") >= 2
    assert ("ok      CUDA" in output) == has_gpu
    assert ("ok      mpi4py" in output) == HAS_MPI
    assert output.endswith("Problems: 0\n")


def test_it_names_each_problem_and_survives_a_crash(tmp_path):
    (tmp_path / "torch.py").write_text("raise ImportError('libtorch.so: wrong ELF class')")
    (tmp_path / "jax.py").write_text("import os; os._exit(139)")
    broken = {
        "PYTHONPATH": f"{tmp_path}:{tmp_path}/lib/python3.1/site-packages",
        "KOKKOS_TOOLS_LIBS": str(tmp_path / "timer.so"),
        "VIEWBRIDGE_AWAIT_PYTHON": "maybe",
        "VIEWBRIDGE_RECORD": "run.h5",
        "VIEWBRIDGE_RECORD_LIMIT": "lots",
    }
    result = subprocess.run(
        [*DOCTOR, "torch", "jax"], capture_output=True, text=True, env=os.environ | broken
    )
    problems = [line for line in result.stdout.splitlines() if line.startswith("  problem")]
    assert result.returncode == 1
    causes = ["python3.1/", "timer.so does not exist", "wrong ELF class", "status 139"]
    for text in [*causes, "VIEWBRIDGE_AWAIT_PYTHON", "got 'lots'"]:
        assert sum(text in line for line in problems) == 1, result.stdout


@pytest.mark.parametrize(("word", "is_on"), [("No", False), (" 0", False), ("TRUE", True)])
def test_it_reads_switches_as_the_package_does(word, is_on):
    switches = {"VIEWBRIDGE_CHECK": word, "VIEWBRIDGE_RECORD": "run.h5" if is_on else word}
    output = run(*DOCTOR, "numpy", env=os.environ | switches).stdout
    assert [f"note    {name}:" in output for name in switches] == [is_on, is_on]
