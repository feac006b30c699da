"""examples/column_physics and examples/molecular_dynamics."""

import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from plain_hosts import MPI_ENVIRONMENT
from project import BUILD, HAS_CUDA, NO_MPI, ROOT, run

COLUMNS = BUILD / "column_physics" / "column_physics"
ATOMS = BUILD / "molecular_dynamics" / "molecular_dynamics"
SMALL = ["--columns", "50", "--hidden", "64", "--steps", "10"]


def mpirun():
    """The launcher of the MPI that the example was built with, on four ranks."""
    found = re.search(r"^MPI_CXX_COMPILER:\w+=(/.*)", (BUILD / "CMakeCache.txt").read_text(), re.M)
    if not (found and "libmpi" in run("ldd", COLUMNS).stdout):
        pytest.skip(NO_MPI)
    return [Path(found[1]).with_name("mpiexec"), "-n", "4"]


def figures(*command, kept_in=None):
    with tempfile.TemporaryDirectory() as folder:  # for the exported file
        output = run(*command, cwd=kept_in or folder, env=MPI_ENVIRONMENT).stdout
    return {name: float(value) for name, value in re.findall(r"^(.*): (\S+)$", output, re.M)}


def side_by_side(*commands):
    with ThreadPoolExecutor() as pool:
        return list(pool.map(lambda command: figures(*command), commands))


def assert_right_columns(found):
    assert found["error against C++"] < 1e-5
    assert found["native error against C++"] < 1e-5
    assert found["native bits equal in 1 and 7 parts"] == 1
    assert (found["padding touched"], found["traps still on"]) == (0, 1)


@pytest.fixture(scope="module")
def columns_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("columns")


@pytest.fixture(scope="module")
def one_rank(columns_folder):
    return figures(COLUMNS, *SMALL, kept_in=columns_folder)


def test_the_network_matches_cpp_and_keeps_off_the_padding(one_rank):
    assert_right_columns(one_rank)


def test_with_its_file_the_column_model_starts_no_python(one_rank, columns_folder):
    command = [COLUMNS, *SMALL, "--file", columns_folder / "column_physics.onnx"]
    found = figures(*command)
    assert_right_columns(found)
    assert found["native checksum"] == one_rank["native checksum"]
    assert "libpython" not in run(*command, env=MPI_ENVIRONMENT | {"LD_DEBUG": "files"}).stderr


def test_four_ranks_give_the_same_climate(one_rank):
    found = figures(*mpirun(), COLUMNS, *SMALL)
    assert_right_columns(found)
    assert found["ranks"] == 4
    assert found["native checksum"] == one_rank["native checksum"] > 0
    assert found["temperature variance"] == pytest.approx(
        one_rank["temperature variance"], rel=1e-7
    )


SENDS_AND_FAILS = """
import viewbridge as vb

class Network:
    def set_up(self, weights, ranks):
        from mpi4py import MPI
        self.ranks = ranks
        assert isinstance(ranks, MPI.Intracomm) and ranks.Compare(MPI.COMM_WORLD) == MPI.CONGRUENT
        assert MPI.COMM_WORLD.Get_errhandler() == MPI.ERRORS_ARE_FATAL
        view = weights[0] if weights[0].space == vb.HostSpace else vb.zeros((1, 1), "float32")
        view[...] = ranks.rank
        ranks.Sendrecv_replace(view, (ranks.rank + 1) % 4)
        self.received = view[0, 0]

    def step(self, *fields, **tendencies):
        if self.ranks.rank == 2:
            raise ValueError(f"received {self.received}")
        self.ranks.Barrier()

network = Network()
"""


def test_mpi4py_sends_a_view_and_an_error_names_its_rank(tmp_path):
    (tmp_path / "physics.py").write_text(SENDS_AND_FAILS)
    command = [*mpirun(), COLUMNS, *SMALL]
    result = subprocess.run(
        command, cwd=tmp_path, env=MPI_ENVIRONMENT, capture_output=True, text=True, timeout=120
    )
    assert result.returncode != 0
    assert "rank 2: physics.network.step: ValueError: received 1.0" in result.stderr


def test_the_forces_match_cpp_and_conserve_energy_with_python_and_without(tmp_path):
    arguments, file = ["4", "300"], tmp_path / "energy.onnx"
    native = ATOMS.with_name("exported_dynamics")
    program, library, _ = side_by_side(
        [ATOMS, *arguments],
        [sys.executable, ATOMS.with_name("from_python.py"), *arguments],
        [sys.executable, ATOMS.with_name("potential.py"), file],
    )
    loaded = run(native, file, "4", "1", env=MPI_ENVIRONMENT | {"LD_DEBUG": "files"}).stderr
    assert "libviewbridge" in loaded
    assert "libpython" not in loaded
    exported = figures(native, file, *arguments)
    for found in program, library, exported:
        assert found["force error against C++"] < 1e-12
        assert found["energy drift an atom"] < 5e-4
        assert found["times the arrays grew"] > 0
    energy = "potential energy an atom"
    assert [library[energy], exported[energy]] == pytest.approx([program[energy]] * 2, rel=1e-8)


def test_memory_is_flat_over_100_000_calls_with_resizing():
    # A GPU's launches make each call several times longer.
    calls = "10000" if HAS_CUDA else "100000"
    columns, atoms = side_by_side(
        [COLUMNS, "--columns", "4", "--hidden", "4", "--steps", calls, "--regrid", "3"],
        [ATOMS, "2", calls, "0.2"],
    )
    assert columns["memory growth, MB"] < 1
    assert atoms["memory growth, MB"] < 1


@pytest.mark.parametrize(
    "glue", ["column_physics/emulator.hpp", "molecular_dynamics/*pair_style.hpp"]
)
def test_under_30_lines_touch_viewbridge(glue):
    paths = list((ROOT / "examples").glob(glue))
    for path in paths:
        code = [line for line in path.read_text().splitlines() if not re.match(r"\s*(//|$)", line)]
        assert len(code) < 30
    others = [other for other in paths[0].parent.glob("*.[ch]pp") if other not in paths]
    assert not any(re.search("viewbridge|vb::", other.read_text()) for other in others)
