"""A profile outlasts a program that is killed, and a program outlasts a full disk."""

import json
import os
import resource
import shutil
import signal
import subprocess
import sys
import sysconfig
import warnings
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from project import PROGRAMS, needs_mpi, run
from viewbridge import tools

APP = PROGRAMS / "kokkos_app"
COMMAND = [sys.executable, "-m", "viewbridge"]
PROFILE = [*COMMAND, "run", "--tool=timer", "--tool=memory", "--tool=trace"]
FOLDER = Path("viewbridge-profile")


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")  # a size limit would leave half a .pyc


def attempt(*command, size_limit=None, **options):
    def limit():
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        if size_limit is not None:
            resource.setrlimit(resource.RLIMIT_FSIZE, (size_limit, size_limit))

    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    return subprocess.run(command, text=True, timeout=600, preexec_fn=limit, **options)


def counts_of(tables):
    """Without Kokkos's own work, some of which it does in `exit`."""
    lines = (
        str([name, *(row[key] for key in row if "seconds" not in key)])
        for name, rows in tables.items()
        for row in rows
    )
    return sorted(line for line in lines if "Kokkos::" not in line)


def calls_by_name(tables):
    return {row["name"]: row["calls_max"] for row in tables["times"]}


def unfinished_report(folder=FOLDER):
    with pytest.warns(UserWarning, match="did not finish"):
        return tools.read_report(folder)


def names_in(trace):
    return [event.get("name") for event in json.loads(Path(trace).read_text())]


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    run(*PROFILE, "--output", folder, "--", APP, "die", "exit")
    assert sorted(path.suffix for path in folder.iterdir()) == [".json"] * 3
    return tools.read_report(folder)


@pytest.mark.parametrize(
    ("how", "status"),
    [
        ("abort", -signal.SIGABRT),
        ("SIGTERM", -signal.SIGTERM),
        ("SIGKILL", -signal.SIGKILL),
        ("_exit", 9),
        ("own handler", 42),
    ],
)
def test_every_event_and_print_survives_and_the_status_is_the_programs(whole, how, status):
    Path("tool.py").write_text("def push_region(name): print(name)")
    result = attempt(*PROFILE, "--tool=tool.py", "--", APP, "die", how)
    assert (result.returncode, result.stdout.splitlines()[-1]) == (status, "left open")

    tables = unfinished_report()
    assert counts_of(tables) == counts_of(whole)
    seconds = {row["name"]: row["seconds_max"] for row in tables["times"]}
    assert 0 < seconds["last"] < seconds["left open"] < 600
    assert "left open" in run(*COMMAND, "report").stdout
    for trace in ("trace.rank0.run1.json", "trace.json"):
        assert names_in(FOLDER / trace).count("last") == 3
        assert (FOLDER / trace).read_text().endswith("\n]\n")  # Perfetto refuses more


@needs_mpi
def test_a_profile_survives_mpi_abort_on_every_rank():
    code = """
from mpi4py import MPI; import viewbridge as vb
world = MPI.COMM_WORLD
for _ in range(world.rank + 1):
    with vb.tools.region("step"): pass
world.Barrier()
world.Abort(3) if world.rank == 0 else world.Barrier()"""
    launcher = shutil.which("mpiexec", path=sysconfig.get_path("scripts")) or "mpiexec"
    as_root = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
    command = [launcher, "-n", "2", *PROFILE, "--", sys.executable, "-c", code]
    assert attempt(*command, env=os.environ | as_root).returncode != 0
    (row,) = unfinished_report()["times"]
    assert (row["ranks"], row["calls_min"], row["calls_max"]) == (2, 1, 2)


def test_tools_that_python_started_survive_too():
    code = """
import os; from viewbridge import tools
tools.Trace("trace.json").start(); tools.set_profile_event_callback(print)
tools.mark_event("the last words"); os.abort()"""
    assert attempt(sys.executable, "-c", code).stdout == "the last words\n"
    assert names_in("trace.json")[-1] == "the last words"


def test_threads_add_up_and_a_forked_child_and_a_helper_change_nothing():
    code = f"""
import os, subprocess, threading, viewbridge as vb
def work(count):
    for _ in range(count):
        with vb.tools.region("work"): vb.zeros(1)
work(1)
thread = threading.Thread(target=work, args=[2]); thread.start(); thread.join()
if os.fork() == 0:
    work(2000); vb.tools.push_region("child"); raise SystemExit
os.wait(); subprocess.run({str(APP)!r})
vb.zeros(1); vb.tools.push_region("open"); os._exit(0)"""
    run(*PROFILE, "--", sys.executable, "-c", code)
    tables = unfinished_report()
    assert calls_by_name(tables) == {"work": 3, "open": 1}
    assert tables["spaces"][0]["allocations_max"] == 4
    run(*COMMAND, "report")
    assert names_in(FOLDER / "trace.json").count("work") == 3


@pytest.fixture(scope="module")
def killed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("killed")
    attempt(*PROFILE, "--output", folder, "--", APP, "die", "_exit")
    return folder, {path: path.read_bytes() for path in folder.glob("*.live")}


@given(place=st.integers(0, 700), damage=st.binary(max_size=8), cuts=st.booleans())
def test_a_damaged_live_file_is_read_or_named(killed, place, damage, cuts):
    folder, contents = killed
    for path, content in contents.items():
        path.write_bytes(content[:place] + damage + content[place + len(damage) :] * (not cuts))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            outcome = set(tools.read_report(folder))
        except ValueError as error:
            outcome = str(error)
    assert isinstance(outcome, set) or "run1.json is damaged" in outcome


@pytest.mark.parametrize("size_limit", [0, 100, 5000, 200_000])
def test_a_size_limit_stops_each_tool_with_one_message_and_not_the_program(size_limit):
    result = attempt(*PROFILE, "--", APP, "long", "3000", size_limit=size_limit)
    assert (result.returncode, result.stdout.strip().isdigit()) == (0, True), result.stderr
    for tool in ("timer", "memory", "trace"):
        assert result.stderr.count(f"tool {tool}: cannot write") == 1, result.stderr
    report = run(*COMMAND, "report")
    if size_limit >= 5000:
        assert "step 1" in report.stdout
        assert "had no room on the disk" in report.stderr
        trace = FOLDER / "trace.rank0.run1.json"
        assert "step 1" in names_in(trace)
        assert trace.stat().st_size > size_limit - 200


def test_the_message_may_itself_be_past_the_size_limit():
    code = """
import signal; from viewbridge import tools
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
with tools.Trace("trace.json"):
    for _ in range(1000): tools.mark_event("moment")"""
    Path("log").write_text("x" * 5000)
    with Path("log").open("a") as log:
        assert attempt(sys.executable, "-c", code, size_limit=5000, stderr=log).returncode == 0


def test_a_full_disk_stops_a_trace_with_one_message(capfd):
    with tools.Trace("/dev/full"), tools.region("r"):
        pass
    assert capfd.readouterr().err.count("No space left on device. The trace ends here") == 1


def test_the_programs_own_handler_hears_of_its_own_writes_alone():
    code = """
import os, signal; from viewbridge import tools
signal.signal(signal.SIGXFSZ, lambda *_: print("handler"))
with tools.Trace("trace.json"):
    for _ in range(1000): tools.mark_event("moment")
print("traced")
try: os.pwrite(os.open("own", os.O_WRONLY | os.O_CREAT), b"x", 5000)
except OSError: print("refused")"""
    result = attempt(sys.executable, "-c", code, size_limit=5000)
    assert result.stdout.split() == ["traced", "handler", "refused"]


def test_a_report_without_room_for_the_joined_trace_leaves_no_part_of_it():
    run(*PROFILE, "--", APP)
    result = attempt(*COMMAND, "report", size_limit=100)
    assert (result.returncode, "cannot join the traces" in result.stderr) == (2, True)
    assert len(list(FOLDER.iterdir())) == 3
