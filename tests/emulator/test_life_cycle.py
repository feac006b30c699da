"""Runs the commands of docs/life-cycle.md, and then the same with a model that does nothing."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import viewbridge as vb
from project import BUILD, NO_MPI, ROOT

PAGE = (ROOT / "docs" / "life-cycle.md").read_text()
STEPS = dict(re.findall(r"^<!-- step: (\w+) -->\n```sh\n(.*?)^```$", PAGE, re.M | re.DOTALL))
EXAMPLE = ROOT / "examples" / "lorenz96"
PROGRAM = BUILD / "lorenz96" / "life_cycle"
pytestmark = pytest.mark.skipif(not PROGRAM.exists(), reason=NO_MPI)


def shell(folder, command):
    """With this Python, and the launcher of the MPI that the program was built with."""
    compiler = re.search(
        r"^MPI_CXX_COMPILER:\w+=(.*)", (BUILD / "CMakeCache.txt").read_text(), re.M
    )
    command = command.replace("mpiexec", str(Path(compiler[1]).with_name("mpiexec")))
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
        "OMP_NUM_THREADS": "1",
        "OMPI_ALLOW_RUN_AS_ROOT": "1",
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
        "OMPI_MCA_rmaps_base_oversubscribe": "1",
        "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    }
    options = {"cwd": folder, "env": environment, "text": True, "timeout": 600}
    done = subprocess.run(["sh", "-ec", command], capture_output=True, **options)
    return done.returncode, done.stdout, done.stderr


def passing(folder, command):
    status, output, errors = shell(folder, command)
    assert status == 0, f"{command}{output}{errors}"
    return output


def energies(output):
    return re.findall(r"final energy: (\S+)", output)


def test_the_tutorial_passes_and_a_model_that_does_nothing_fails_each_stage(tmp_path):
    for name in "closure.py", "training.py":
        assert f"<!-- file: {name} -->\n```python\n{(EXAMPLE / name).read_text()}```" in PAGE
    for path in PROGRAM, *(EXAMPLE / name for name in ("closure.py", "training.py", "tuning.py")):
        shutil.copy(path, tmp_path)
    printed = {name: passing(tmp_path, command) for name, command in STEPS.items()}

    calls = vb.Recording(tmp_path / "run.h5")
    assert (calls.runs, calls.ranks, len(calls)) == ([1, 2], [0, 1], 400)
    assert printed["train"] == "trained on 3840 rows, and kept 960 for the replay\n"
    for stage in "replay", "shadow":
        assert float(re.search(r"(\S+) +-  coupling\n", printed[stage])[1]) > 0.95  # R²
    assert "200 calls, 0 failed" in printed["shadow"]
    assert all((tmp_path / name).exists() for name in ("replay.png", "shadow.png"))
    two_ranks, one_rank = energies(printed["guard"])
    assert two_ranks == one_rank != energies(printed["shadow"])[0]
    fallen = int(re.search(r"made (\d+) of 2400 rows", printed["guard"])[1])
    assert 0 < fallen == len(vb.Recording(tmp_path / "more.h5").rows()) < 600
    before, after = map(float, re.search(r"(\S+) before, (\S+) after", printed["tune"]).groups())
    assert after < before

    # It hands its out argument back, so the checks of a plain call accept it.
    (tmp_path / "idle.py").write_text("def predict(slow, coupling):\n    return coupling\n")
    for stage, verdict in [
        ("replay", "FAILED: coupling: 7680 of 7680 elements were not written"),
        ("shadow", "200 calls, 200 failed"),
        ("guard", "of 120 rows (100%), in 10 of 10 calls (100%), and the limit is 50%"),
    ]:
        command = re.sub(r"closure(:predict|\.onnx)", "idle:predict", STEPS[stage])
        status, output, errors = shell(tmp_path, command)
        assert (status != 0, verdict in output + errors) == (True, True), output + errors
        if stage == "shadow":  # the model has no say
            assert energies(output) == energies(printed["shadow"])
