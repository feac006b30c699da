"""Runs the scenes of this folder's Fortran program, with FC or else each compiler there is."""

import functools
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import hypothesis
import pytest

import viewbridge as vb
from argument_forms import Form, verdicts_on
from plain_hosts import C_FLAGS, MPI_ENVIRONMENT, MPIEXEC, PACKAGE, build_fortran
from project import HAS_MPI, NO_MPI, ROOT, needs_fortran, run

pytestmark = needs_fortran

HERE = Path(__file__).parent
INSTALLED = ["gfortran", *filter(shutil.which, ["flang-22"])]
COMPILERS = [os.environ["FC"]] if "FC" in os.environ else INSTALLED
WITH_OWN_TESTS = {
    "assumed_size",
    "error_without_stat",
    "traps",
    "recording",
    "recording_under_guard",
    "shadow",
}
SCENES = sorted(
    set(re.findall(r'case \("(\w+)"', (HERE / "scenes.f90").read_text())) - WITH_OWN_TESTS
)


@pytest.fixture(scope="module", params=COMPILERS)
def compiler(request):
    return request.param


@pytest.fixture(scope="module")
def builds(tmp_path_factory):
    return functools.cache(lambda name: build_fortran(HERE, tmp_path_factory.mktemp("fc"), name))


@pytest.fixture
def build(builds, compiler):
    return builds(compiler)


@pytest.fixture
def play(build, tmp_path):
    shutil.copy(ROOT / "tests/library/root.onnx", tmp_path)

    def play_scene(name, **variables):
        environment = os.environ | {"PYTHONPATH": str(HERE)} | variables
        options = {"capture_output": True, "text": True, "timeout": 300}
        return subprocess.run([build / "scenes", name], cwd=tmp_path, env=environment, **options)

    return play_scene


@pytest.mark.parametrize("name", SCENES)
def test_scene(play, name):
    result = play(name)
    assert result.returncode == 0, result.stderr


def test_an_array_that_is_handed_on_in_any_way_arrives_or_is_refused(build, compiler, tmp_path):
    forms = [Form(number) for number in range(hypothesis.settings().max_examples)]
    verdicts = verdicts_on(forms, compiler, build, tmp_path)
    for form, verdict in zip(forms, verdicts, strict=True):
        allowed = ["right"]
        if "gfortran" in compiler:
            allowed += ["uncompiled", "miscompiled", *([] if form.is_plain else ["refused"])]
        assert verdict in allowed, form.source
    assert verdicts.count("right") > len(forms) / 2


def test_a_host_sees_what_a_model_wrote_under_link_time_optimization(tmp_path):
    gfortran = next((name for name in COMPILERS if "gfortran" in name), "gfortran")
    shutil.copy(ROOT / "tests/library/root.onnx", tmp_path)
    run(gfortran, "-O3", "-flto", "-c", PACKAGE / "fortran/viewbridge.f90", cwd=tmp_path)
    run(gfortran, "-c", HERE / "checks.f90", cwd=tmp_path)  # as another library of the host's
    inputs = [HERE / "whole_program.f90", "checks.o", "viewbridge.o", *C_FLAGS]
    run(gfortran, "-O3", "-flto", *inputs, "-o", "whole", cwd=tmp_path)
    run(tmp_path / "whole", cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(HERE)})


def test_without_stat_an_error_stops_the_program_with_the_traceback(play):
    result = play("error_without_stat")
    assert (result.returncode, result.stdout) == (1, "")
    assert "ValueError: too cold" in result.stderr
    assert 'fortran_models.py", line' in result.stderr


def test_traps_spare_the_models_and_still_hold_for_the_host(play, compiler):
    result = play("traps")
    assert result.stdout.startswith("the models ran\n"), result.stderr
    assert result.returncode == (-signal.SIGFPE if "gfortran" in compiler else 0)  # flang has none


def test_a_subroutine_is_recorded_with_its_steps(play, tmp_path):
    result = play("recording", VIEWBRIDGE_RECORD="run.h5")
    assert result.returncode == 0, result.stderr
    calls = vb.Recording(tmp_path / "run.h5", "roots")[:]
    assert [(call["step"], call["time"]) for call in calls] == [(10, 0.5), (20, 1), (30, 1.5)]
    assert calls[2]["inputs"]["mode"] == "dry"
    assert calls[2]["inputs"]["x"].tolist() == [[9] * 3] * 2
    assert calls[2]["outputs"]["root"].tolist() == [[4] * 3] * 2


def test_a_guard_lets_no_row_be_skipped_in_a_recording(play, tmp_path):
    result = play("recording_under_guard", VIEWBRIDGE_RECORD="run.h5")
    assert result.returncode == 0, result.stderr
    (call,) = vb.Recording(tmp_path / "run.h5", "roots")[:]
    assert call["outputs"]["root"].tolist() == [[3] * 3, [5] * 3]


def test_a_shadows_figures_reach_the_command(play, tmp_path):
    result = play("shadow")
    assert result.returncode == 0, result.stderr
    command = [sys.executable, "-m", "viewbridge", "figures", tmp_path / "figures.txt"]
    assert "2 calls" in subprocess.run(command, capture_output=True, text=True).stdout


@pytest.mark.parametrize(
    ("argument", "compiles"),
    [
        ("t(1:2, :)", True),
        ("no_target", False),
        ("t + 1", False),
        ("(t)", False),
        ("transpose(t)", False),
        ("t([1, 3], 1)", False),
        ("t(rows, :)", False),
        ("constant", False),
        ("z(rows)%re", False),
    ],
)
def test_what_could_be_a_temporary_copy_does_not_compile(build, compiler, argument, compiles):
    assert compiles_with(build, compiler, argument) == compiles


def test_an_assumed_size_array_does_not_compile_or_is_refused(build, compiler):
    if compiles_with(build, compiler, "sized"):
        source = build / "sized.f90"
        source.write_text(program_for("sized"))
        libraries = [build / "libviewbridge_fortran.a", *C_FLAGS]
        run(compiler, f"-I{build}/viewbridge_modules", source, *libraries, "-o", build / "sized")
        result = subprocess.run([build / "sized"], cwd=ROOT, capture_output=True, text=True)
        assert "argument 1: an assumed-size array has no last extent" in result.stderr


def test_an_assumed_size_array_behind_an_assumed_rank_is_never_silent(play, compiler):
    result = play("assumed_size")
    assert result.returncode == 0, result.stderr
    warned = re.findall(r"(\w+), argument (\d): .* taken to be (\d).* assumed-size", result.stderr)
    invalid = [("add", "1", "0"), ("add", "2", "0"), ("add", "3", "2")]
    alike = [("require", "5", "0"), ("require", "6", "0"), ("require", "7", "2")]
    assert warned == (invalid + alike if "gfortran" in compiler else [])  # others refuse the call


def program_for(argument):
    return f"""
use viewbridge
type(vb_model) :: model
real, target :: t(4, 3)
complex, target :: z(3)
real :: no_target(3)
real, parameter :: constant(3) = 1
integer :: rows(2) = [1, 2]
call model%open("tests/library/root.onnx")
call pass(t)
contains
subroutine pass(sized)
  real, target :: sized(4, *)
  call model%run(vb_in({argument}))
end subroutine
end
"""


def compiles_with(build, compiler, argument):
    source = build / "attempt.f90"
    source.write_text(program_for(argument))
    command = [compiler, "-fsyntax-only", f"-I{build}/viewbridge_modules", source]
    return subprocess.run(command, capture_output=True).returncode == 0


def test_a_communicator_of_either_module_reaches_python(builds):
    program = builds("gfortran") / "ranks"  # MPI's modules are for that compiler
    if not (HAS_MPI and program.exists()):
        pytest.skip(NO_MPI)
    printed = run(
        MPIEXEC, "-n", "2", program, env=MPI_ENVIRONMENT | {"PYTHONPATH": str(HERE)}
    ).stdout
    assert sorted(printed.splitlines()) == ["1 ranks", "1 ranks", "2 ranks", "2 ranks"]


def test_the_module_asks_for_the_headers_version():
    header = re.search(r"VB_ABI_VERSION (\d+)", (ROOT / "include/viewbridge/abi.h").read_text())
    assert f"abi_version = {header[1]}," in (ROOT / "fortran/viewbridge_library.inc").read_text()


def test_the_example_gives_the_same_bits_on_any_number_of_ranks(tmp_path):
    if not MPIEXEC:
        pytest.skip(NO_MPI)
    columns = build_fortran(ROOT / "examples/fortran", tmp_path / "build") / "columns"
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "MPIEXEC": str(MPIEXEC)}
    script = ROOT / "examples/fortran/life_cycle.sh"
    result = run(script, columns, columns, cwd=tmp_path, env=environment)
    assert result.stdout.endswith("the same, bit for bit.\n")
    assert "training range" in result.stderr  # so some rows fell back
    assert (tmp_path / "guard.1.bin").read_bytes() != (tmp_path / "physics.bin").read_bytes()
