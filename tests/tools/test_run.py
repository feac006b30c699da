"""`python -m viewbridge run`, on programs that use no viewbridge."""

import json
import os
import resource
import shutil
import signal
import subprocess
import sys
import sysconfig

import pytest

from project import (
    COUNTING_TOOL,
    NVTX_RECORDER,
    PROGRAMS,
    ROOT,
    needs_mpi,
    needs_nvtx,
    needs_tpetra,
    run,
)
from viewbridge import tools
from viewbridge.__main__ import main

APP = PROGRAMS / "kokkos_app"
RUN = [sys.executable, "-m", "viewbridge", "run"]
COUNTER = ROOT / "examples" / "tools" / "count_events.py"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_with(names, *command):
    result = run(*RUN, *(f"--tool={name}" for name in names), "--", *command)
    assert "viewbridge" not in result.stderr
    return result.stdout


def script(tmp_path, text):
    (tmp_path / "my tool.py").write_text(text)
    return "my tool.py"


def calls_by_name():
    return {row["name"]: row["calls_max"] for row in tools.read_report()["times"]}


def test_a_python_tool_can_use_numpy_and_leave_a_file_open(tmp_path):
    tool = script(
        tmp_path,
        """
import numpy as np
from viewbridge.tools import mark_event, push_region
log, names = open("log", "w"), []
def init(seq, ver, device_count, device_info): log.write("init ")
def parse_args(argc, argv): log.write(argv[-1] + " ")
def begin_parallel_for(name, devid): names.append(name); return len(names)
def end_parallel_for(kernid): names[kernid - 1] += "!"
def finalize(): log.write(str(np.unique(names, return_counts=True)[1])); print(names[0])
""",
    )
    assert run_with([tool], APP, "--kokkos-tools-args=option") == "step!\n"
    assert (tmp_path / "log").read_text() == "init option [10]"


@pytest.mark.parametrize(
    "program", [APP, pytest.param(PROGRAMS / "tpetra_app", marks=needs_tpetra)], ids=["", "Tpetra"]
)
def test_every_tool_counts_as_an_independent_one_does(program):
    alone = dict.fromkeys(["KOKKOS_TOOLS_LIBS", "KOKKOS_PROFILE_LIBRARY"], str(COUNTING_TOOL))
    (expected,) = counts_in(run(program, env=os.environ | alone).stdout)
    assert expected["fors"] >= 10

    output = run_with([COUNTER, "timer", "memory", "trace", COUNTING_TOOL], program)
    ours, beside_ours = sorted(counts_in(output), key=len)
    assert beside_ours == expected
    tables = tools.read_report()
    with open("viewbridge-profile/trace.rank0.run1.json") as file:  # noqa: PTH123
        slices = [event["cat"] for event in json.load(file) if event["ph"] == "B"]
    for count, kind, callback in [
        ("fors", "parallel_for", "begin_parallel_for"),
        ("reduces", "parallel_reduce", "begin_parallel_reduce"),
        ("scans", "parallel_scan", "begin_parallel_scan"),
        ("pushes", "region", "push_region"),
    ]:
        timed = sum(row["calls_max"] for row in tables["times"] if row["kind"] == kind)
        assert expected[count] == ours.get(callback, 0) == timed == slices.count(kind), kind
    allocations = sum(row["allocations_max"] for row in tables["spaces"])
    assert expected["allocations"] == ours["allocate_data"] == allocations
    assert expected["copied_bytes"] == sum(row["bytes_max"] for row in tables["copies"])


def counts_in(output):
    return [json.loads(line) for line in output.splitlines() if line.startswith("{")]


def test_the_timer_counts_an_explicit_fence_and_none_of_profilings_own():
    for names in (["timer"], ["timer", COUNTING_TOOL]):  # the native tool has Kokkos fence
        run_with(names, APP, "fence")
        assert calls_by_name() == {"step": 10, "explicit": 1}


def test_the_report_is_a_tree():
    run_with(["timer", "memory"], APP)
    lines = run(sys.executable, "-m", "viewbridge", "report").stdout.splitlines()
    names = [line[:10].rstrip() for line in lines]
    assert names.index("outer") < names.index("  inner") < names.index("    step")
    assert lines[names.index("    step")].split()[1:6] == ["parallel_for", "1", "10", "10", "10"]
    assert "leaks: none" in lines


def test_a_leak_is_found():
    run_with(["memory"], APP, "leak")
    assert [(row["label"], row["bytes_max"]) for row in tools.read_report()["leaks"]] == [
        ("lost", 4096)
    ]


def test_a_label_that_is_not_utf_8_is_escaped_alike_everywhere(tmp_path):
    label = b'"\\\n\xff\xc3\xa9\xed\xa0\x80\xf0\x9f'
    tool = script(tmp_path, "def begin_parallel_for(name, devid): print(ascii(name)); return 0")
    output = run_with([tool, "timer", "trace"], APP, "label", label)
    expected = label.decode(errors="backslashreplace")
    events = json.loads((tmp_path / "viewbridge-profile/trace.rank0.run1.json").read_text())
    assert output == ascii(expected) + "\n"
    assert expected in calls_by_name()
    assert expected in [event.get("name") for event in events]


def test_a_region_that_is_open_at_exit_is_reported(tmp_path):
    tool = script(tmp_path, "def finalize(): print('finalize')")
    assert run_with(["timer", tool], APP, "exit_in_region") == "finalize\n"
    assert calls_by_name() == {"left open": 1}


def test_memory_stays_bounded_on_a_long_run(tmp_path):
    short, long = (
        int(run_with(["timer", "memory", "trace"], APP, "long", steps))
        for steps in ("20000", "200000")
    )
    assert long - short < 5000  # kB
    kernels = [row for row in tools.read_report()["times"] if row["kind"] == "parallel_for"]
    assert sum(row["calls_max"] for row in kernels) == 200000
    shutil.rmtree(tmp_path / "viewbridge-profile")


@needs_mpi
def test_ranks_write_a_file_each_and_the_report_merges_them(tmp_path):
    launcher = shutil.which("mpiexec", path=sysconfig.get_path("scripts")) or "mpiexec"
    as_root = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
    command = [launcher, "-n", "2", *RUN, "--tool=timer", "--tool=trace", "--", APP, "by_rank"]
    run(*command, env=os.environ | as_root)
    report = json.loads(run(sys.executable, "-m", "viewbridge", "report", "--json").stdout)
    columns = ["ranks", "calls_min", "calls_mean", "calls_max"]
    assert {row["name"]: [row[column] for column in columns] for row in report["times"]} == {
        "step": [2, 2, 4, 6],
        "left open": [1, 0, 0.5, 1],
    }
    events = json.loads((tmp_path / "viewbridge-profile/trace.json").read_text())
    assert [e["args"]["name"] for e in events if e["ph"] == "M"] == ["rank 0", "rank 1"]


@pytest.mark.parametrize(
    "steps",
    [
        "python kokkos kernel kernel end_kokkos end_python",
        "kokkos kernel python kernel end_kokkos end_python",
        "kokkos kernel python kernel end_python kernel end_kokkos",
        "kokkos kernel kernel end_kokkos",
    ],
)
def test_a_program_may_embed_python_itself(steps):
    (counts,) = counts_in(run_with([COUNTER], PROGRAMS / "embedding_app", *steps.split()))
    assert counts.items() >= {"init": 1, "begin_parallel_for": 2, "end_parallel_for": 2}.items()


@pytest.mark.parametrize(
    "steps",
    [
        "python kokkos joined_kernel joined_kernel end_kokkos end_python",
        "kokkos python joined_kernel kernel end_kokkos end_python",
        "kokkos python joined_kernel joined_kernel end_python end_kokkos",
        "python joined_kokkos joined_kernel joined_kernel end_python _exit",
    ],
)
def test_a_program_may_hold_the_gil_while_it_joins_a_thread(steps):
    result = run(*RUN, "--tool", COUNTER, "--", PROGRAMS / "embedding_app", *steps.split())
    (counts,) = counts_in(result.stdout)
    assert counts.items() >= {"init": 1, "begin_parallel_for": 2, "end_parallel_for": 2}.items()
    assert result.stderr.count("hear of that work late") == 1


def test_a_callback_for_a_joined_thread_may_use_threading(tmp_path):
    text = """def begin_parallel_for(name, devid):
    import threading; print(threading.current_thread() is threading.main_thread()); return 0"""
    steps = ["python", "kokkos", "joined_kernel", "kernel", "end_kokkos", "end_python"]
    result = run(*RUN, "--tool", script(tmp_path, text), "--", PROGRAMS / "embedding_app", *steps)
    assert result.stdout.split() == ["False", "True"]


IN_ORDER = """heard = []
def begin_parallel_for(name, devid): heard.append(int(name)); return int(name) + 7
def end_parallel_for(index): heard.append(index - 7)
def finalize(): print(len(heard), heard == [at // 2 for at in range(len(heard))])"""
FLOODS = ["python kokkos joined_flood", "kokkos flood python", "kokkos python joined_flood"]


def flooded(tmp_path, steps, **options):
    program = PROGRAMS / "embedding_app", *steps.split(), "end_kokkos", "end_python"
    return run(*RUN, "--tool", script(tmp_path, IN_ORDER), "--", *program, **options)


@pytest.mark.parametrize("steps", FLOODS)
def test_any_number_of_events_may_wait_for_a_tool(tmp_path, steps):
    assert flooded(tmp_path, steps).stdout == "120000 True\n"


def test_a_program_goes_on_when_waiting_events_fill_the_disk(tmp_path):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2**20, 2**20))

    result = flooded(tmp_path, FLOODS[0], preexec_fn=limit_files)
    assert result.stderr.count("Set TMPDIR to a folder with room") == 1


def test_a_tool_may_use_viewbridge_while_it_starts(tmp_path):
    text = "import viewbridge as vb; vb.zeros(1)\ndef parse_args(argc, argv): print(argv[-1])"
    output = run_with([script(tmp_path, text), COUNTING_TOOL], APP, "--kokkos-tools-args=option")
    assert (output.splitlines()[0], [c["inits"] for c in counts_in(output)]) == ("option", [1])


def test_a_tool_may_divide_by_zero_in_a_program_that_traps_it(tmp_path):
    text = """import numpy as np
def profile_event(name):
    with np.errstate(all="ignore"): print(np.ones(1) / 0)"""
    assert run_with([script(tmp_path, text)], APP, "traps") == "[inf]\n"


def test_the_report_is_of_the_program_and_not_of_its_helper_or_an_earlier_run():
    run_with(["memory"], APP)
    code = f"""
import subprocess, viewbridge as vb
with vb.tools.region("main"):
    subprocess.run({str(APP)!r})"""
    run_with(["timer"], sys.executable, "-c", code)
    assert (list(tools.read_report()), calls_by_name()) == (["times"], {"main": 1})


def test_a_tool_can_wait_for_a_python_that_the_program_may_load():
    output = run(*RUN, "--await-python", "--tool", COUNTER, "--", APP).stdout
    assert counts_in(output)[0]["begin_parallel_for"] == 10


@pytest.mark.parametrize(("word", "waits"), [(" Yes ", True), ("OFF", False), ("0", False)])
def test_the_switch_for_that_takes_words(tmp_path, word, waits):
    tool = script(tmp_path, "def finalize(): print('finalize')")
    # A tool that waits has not started when the program ends without Kokkos::finalize.
    command = [*RUN, "--tool", tool, "--", APP, "exit_in_region"]
    result = run(*command, env=os.environ | {"VIEWBRIDGE_AWAIT_PYTHON": word})
    assert result.stdout == ("" if waits else "finalize\n")
    assert ("did not call Kokkos::finalize" in result.stderr) == waits


def test_the_switch_refuses_another_word(monkeypatch):
    monkeypatch.setenv("VIEWBRIDGE_AWAIT_PYTHON", "maybe")
    result = run(*RUN, "--tool", COUNTER, "--", APP)
    assert 'VIEWBRIDGE_AWAIT_PYTHON is a switch, but is set to "maybe"' in result.stderr
    assert result.stdout == ""


def test_a_python_program_needs_no_kokkos():
    code = "import viewbridge as vb\nwith vb.tools.region('r'): vb.zeros(1)"
    (counts,) = counts_in(run_with([COUNTER, "timer"], sys.executable, "-c", code))
    assert (counts["push_region"], counts["allocate_data"], calls_by_name()) == (1, 1, {"r": 1})


@pytest.mark.parametrize(
    ("mode", "value", "status"),
    [("status", 7, 7), *(("signal", int(s), -s) for s in (signal.SIGINT, signal.SIGPIPE))],
)
def test_the_exit_status_and_signals_pass_through(mode, value, status):
    command = [*RUN, "--tool", COUNTER, "--", APP, mode, str(value)]
    assert subprocess.run(command, capture_output=True).returncode == status


def test_print_env_serves_a_batch_script(tmp_path):
    variables = run(*RUN, "--print-env", "--tool", COUNTER, "--tool=timer", "--output=a b").stdout
    output = run("bash", "-c", f"{variables}\ncd /\n'{APP}'").stdout
    assert counts_in(output)[0]["begin_parallel_for"] == 10
    assert tools.read_report(tmp_path / "a b")["times"]


@needs_nvtx
def test_nvtx_gets_ranges_and_marks(monkeypatch):
    monkeypatch.setenv("NVTX_INJECTION64_PATH", str(NVTX_RECORDER))
    lines = run_with(["nvtx"], APP).splitlines()
    start = lines.index("push outer")
    assert lines[start : start + 4] == ["push outer", "push inner", "push step", "pop"]
    assert lines.count("pop") == sum(line.startswith("push") for line in lines)
    assert {"start section", "end 42", "mark moment"} <= set(lines)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("import no_such_module", "left out: ModuleNotFoundError"),
        ("def begin_paralel_for(name, devid): pass", "Did you mean begin_parallel_for?"),
        ("", "it has no callback"),
        ("def push_region(name): 1 / 0", "ZeroDivisionError"),
    ],
)
def test_a_faulty_tool_is_reported_and_the_program_runs(tmp_path, text, message):
    assert message in run(*RUN, "--tool", script(tmp_path, text), "--", APP).stderr


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["--tool=timers", "--", "true"], 2, "expected timer, memory, trace, nvtx"),
        (["--tool=missing.py", "--", "true"], 2, "missing.py is not a file"),
        (["--tool=my tool.py", "--", "true"], 2, "does not compile"),
        (["--tool=timer"], 2, "a program"),
        (["--", "true"], 2, "expected a tool"),
        (["--tool=timer", "--", "./missing"], 127, "cannot start ./missing"),
        (["--tool=timer", "--output=/dev/null/x", "--", APP], 0, "cannot write /dev/null/x"),
    ],
)
def test_a_wrong_command_is_explained(tmp_path, arguments, status, message):
    script(tmp_path, "def (")
    result = subprocess.run([*RUN, *arguments], capture_output=True, text=True)
    assert (result.returncode, message in result.stderr) == (status, True), result.stderr


def test_a_python_without_a_shared_library_has_the_built_in_tools_alone(monkeypatch, capsys):
    monkeypatch.setattr(sys, "base_prefix", "/nowhere")
    monkeypatch.setitem(sysconfig.get_config_vars(), "LIBDIR", "/nowhere")
    monkeypatch.setattr(sys, "argv", ["", "run", "--print-env", "--tool=timer"])
    main()
    run("bash", "-c", f"{capsys.readouterr().out}\n'{APP}'")
    assert calls_by_name()["step"] == 10
    sys.argv.append(f"--tool={COUNTER}")
    with pytest.raises(SystemExit):
        main()
    assert "needs a shared libpython" in capsys.readouterr().err
