"""Restarts, and the ranks that belong to each."""

import os
import shutil
import sys
import sysconfig

import pytest

import viewbridge as vb
from project import needs_mpi, run
from recorded_runs import PRELUDE, record

LAUNCHES = """
def simulate(value):
    for step in range(2):
        call(count, vb.zeros(1), value + step)

for value, (ranks, size, launch) in enumerate(eval(sys.argv[1])):
    for rank in ranks:
        variables = {"PMI_RANK": rank, "PMI_SIZE": size, "PMIX_NAMESPACE": launch}
        assert in_child(lambda: simulate(10 * value), **variables) == 0
"""


def origins(calls):
    return [(call["run"], call["rank"], call["inputs"]["step"]) for call in calls[::2]]


@pytest.mark.filterwarnings("ignore:Recording.*has files for")
@pytest.mark.parametrize(
    "launches",
    [
        pytest.param([([0], 1, "")] * 3, id="no ranks"),
        pytest.param([([0, 1], 2, ""), ([1, 0], 2, "")], id="a restart"),
        pytest.param([([0, 1], 2, ""), ([3, 0, 2, 1], 4, ""), ([0], 1, "")], id="other sizes"),
        pytest.param([([0], 2, "a"), ([1, 0], 2, "b")], id="a rank that never called"),
        pytest.param([([0, 1], 2, "a"), ([1, 0], 2, "a")], id="two programs in one launch"),
    ],
)
def test_each_launch_is_a_run(launches, tmp_path):
    run_path = "new/folder/run.h5"
    record(tmp_path, LAUNCHES, launches, VIEWBRIDGE_RECORD=run_path)
    calls = vb.Recording(tmp_path / run_path)
    expected = [
        (number + 1, rank, 10 * number)
        for number, (ranks, _, _) in enumerate(launches)
        for rank in sorted(ranks)
    ]
    assert origins(calls) == expected
    assert calls.runs == list(range(1, len(launches) + 1))
    assert origins(vb.Recording(tmp_path / run_path, run=2, rank=0)) == [(2, 0, 10)]


def test_files_of_two_runs_stay_apart_under_any_names(tmp_path):
    path = record(tmp_path, LAUNCHES, [([0, 1], 2, "a"), ([0, 1], 2, "b")])
    assert origins(vb.Recording(tmp_path / "run.run2.h5")) == [(2, 0, 10), (2, 1, 10)]
    (tmp_path / "run.run2.rank1.h5").replace(tmp_path / "run.rank1.h5")
    (tmp_path / "run.run2.rank0.h5").write_bytes(b"")
    with pytest.warns(UserWarning, match="1 of 2 ranks|is empty"):
        assert origins(vb.Recording(path)) == [(1, 0, 0), (2, 1, 10)]
    with pytest.raises(ValueError, match=r"a run among \[2\], got 3"):
        vb.Recording(tmp_path / "run.rank1.h5", run=3)


def test_a_file_that_exists_is_left_as_it_is(tmp_path):
    (tmp_path / "run.h5").write_text("mine")
    record(tmp_path, LAUNCHES, [([0], 1, "")])
    assert (tmp_path / "run.h5").read_text() == "mine"
    assert origins(vb.Recording(tmp_path / "run.run2.h5")) == [(2, 0, 0)]


def test_a_replay_does_not_add_a_run_to_what_it_reads(tmp_path):
    path = record(tmp_path, "call(len, read(vb.zeros(1)))")
    environment = os.environ | {"VIEWBRIDGE_RECORD": str(path)}
    run(sys.executable, "-m", "viewbridge", "replay", path, "builtins:len", env=environment)
    assert list(tmp_path.iterdir()) == [path]


@needs_mpi
def test_a_real_launcher_names_its_runs(tmp_path):
    environment = os.environ | {"VIEWBRIDGE_RECORD": "run.h5"}
    launcher = shutil.which("mpiexec", path=sysconfig.get_path("scripts")) or "mpiexec"
    # Rank 1 makes no call in the first run, so only the launcher can tell the two apart.
    variables = ["PMI_RANK", "OMPI_COMM_WORLD_RANK"]
    for ranks in "0", "1":
        code = (
            f"{PRELUDE}\nif '{ranks}' in map(os.getenv, {variables}): call(count, vb.zeros(1), 0)"
        )
        run(launcher, "-n", "2", sys.executable, "-c", code, cwd=tmp_path, env=environment)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["run.rank0.h5", "run.run2.rank1.h5"]
