"""Python tools beside an attached Kokkos and a native tool, each time in a new process."""

import json
import os
import sys
from pathlib import Path

import pytest

from project import COUNTING_TOOL, MODULES, needs_cuda, run

PRELUDE = f"""
import sys; sys.path.append({str(Path(__file__).parent)!r})
import viewbridge as vb
from viewbridge import tools
from recorder import Recorder
"""


def lines_of(code, *arguments, native=False):
    # Kokkos 3 reads only the second name, and later versions warn about it.
    names = ["KOKKOS_TOOLS_LIBS", "KOKKOS_PROFILE_LIBRARY"] * native
    environment = os.environ | dict.fromkeys(names, str(COUNTING_TOOL))
    result = run(sys.executable, "-uc", PRELUDE + code, *arguments, cwd=MODULES, env=environment)
    assert [line for line in result.stderr.splitlines() if "deprecated" not in line] == []
    return result.stdout.splitlines()


STARTS = {
    "before importing": "recorder.start(); import profiled; vb.initialize()",
    "before initializing": "import profiled; recorder.start(); vb.initialize()",
    "before a late import": "recorder.start(); vb.initialize(); import profiled",
    "after initializing": "import profiled; vb.initialize(); recorder.start()",
    "after the host initializes": "import profiled; profiled.initialize(); recorder.start()",
}


@pytest.mark.parametrize("native", [False, True])
@pytest.mark.parametrize("start", STARTS)
def test_real_kernels_fire_every_callback(start, native):
    lines = lines_of(
        f"""
recorder = Recorder(leave_out="fence"); {STARTS[start]}
recorder.events[:] = [event for event in recorder.events if event[0] == "init"]
profiled.run_workload()
tools.mark_event("from Python")
vb.finalize()
of = recorder.arguments_of
assert [name for name, _ in of("begin_parallel_for")] == ["step"] * 10
assert of("end_parallel_for") == [(index,) for index in range(1, 11)]
assert (of("begin_parallel_reduce")[0][0], of("end_parallel_reduce")) == ("sum", [(11,)])
assert (of("begin_parallel_scan")[0][0], of("end_parallel_scan")) == ("prefix", [(12,)])
assert (of("push_region"), len(of("pop_region"))) == ([("outer",), ("inner",)], 2)
for use in ("start", "stop", "destroy"):
    assert of(use + "_profile_section") == [(13,)]
assert of("profile_event") == [("moment",), ("from Python",)]
assert ("key", "value") in of("declare_metadata")
for slot in ("allocate_data", "deallocate_data"):
    assert ("Host", 80) in [(a[0].name, a[3]) for a in of(slot) if a[1] == "source"]
(copy,) = of("begin_deep_copy")
assert (copy[1], copy[4], copy[6], of("end_deep_copy")) == ("target", "source", 80, [()])
assert of("dual_view_modify") == [("dual", copy[5], False)]
assert of("dual_view_sync") == [("dual", copy[5], True)]
print(len(of("init")), len(of("finalize")))
""",
        native=native,
    )
    assert lines[-1] == f"{int(start.startswith('before'))} 1"
    if native:
        expected = {"inits": 1, "fors": 10, "events": 2, "wrong_indices": 0, "unended": 0}
        assert json.loads(lines[0]).items() >= expected.items()
        assert len(lines) == 2


@pytest.mark.parametrize(
    "start",
    [
        "vb.initialize(); vb.initialize()",
        "import profiled, ported; vb.initialize()",
        "import profiled; profiled.initialize(); profiled.run_kernels('k', 1); profiled.finalize()",
    ],
)
def test_init_and_finalize_fire_once(start):
    code = f"""
tools.set_init_callback(lambda seq, ver, count, info: print("init", seq, ver > 0, count, info))
tools.set_finalize_callback(lambda: print("finalize"))
{start}
vb.finalize()
print("end")
"""
    assert lines_of(code) == ["init 0 True 0 None", "finalize", "end"]


@pytest.mark.parametrize("extension", ["", "import profiled"])
def test_a_tool_gets_its_arguments(extension):
    code = f"""{extension}
tools.set_parse_args_callback(lambda argc, argv: print(argc, argv[1:]))
vb.initialize()
vb.finalize()
"""
    assert lines_of(code, "--kokkos-tools-args=-a b") == ["3 ['-a', 'b']"]


@pytest.mark.parametrize("extension", ["", "import profiled"])
def test_a_tool_is_asked_for_help(extension):
    code = (
        f"{extension}\ntools.set_print_help_callback(lambda arg0: print('help')); vb.initialize()"
    )
    assert lines_of(code + "; vb.finalize()", "--kokkos-tools-help").count("help") == 1


@pytest.mark.parametrize("ending", ["", "vb.initialize(); vb.finalize()"])
def test_without_any_kokkos_annotations_reach_the_native_library(ending):
    code = f"""
assert tools.profile_library_loaded()
tools.pop_region()
with tools.region("r"):
    vb.deep_copy(vb.zeros(10), vb.zeros(10))
    tools.start_section(tools.create_profile_section("s"))
    vb.fence()
{ending}
"""
    (line,) = lines_of(code, native=True)
    once = dict.fromkeys(["inits", "pushes", "pops", "sections", "copies", "fences"], 1)
    expected = once | {"allocated_bytes": 160, "releases": 2, "wrong_indices": 0, "unended": 0}
    assert json.loads(line).items() >= expected.items()


def test_a_call_is_a_region_for_a_native_tool_alone():
    code = "import profiled; vb.initialize(); profiled.call(lambda: None); vb.finalize()"
    assert json.loads(lines_of(code, native=True)[0]).items() >= {"pushes": 1, "pops": 1}.items()


def test_a_native_tool_keeps_its_indices_when_callbacks_come_and_go_in_mid_kernel():
    code = """
import profiled; vb.initialize()
def begin(name, device):
    tools.set_begin_parallel_for_callback(None)
    tools.set_end_parallel_for_callback(None if name == "leaves" else print)
    return 1
for name in ("leaves", "stays"):
    tools.set_begin_parallel_for_callback(begin)
    profiled.run_kernels(name, 1)
vb.finalize()
"""
    counts = json.loads(lines_of(code, native=True)[-1])
    assert (counts["fors"], counts["wrong_indices"], counts["unended"]) == (2, 0, 0)


def test_kokkos_has_no_tool_once_the_last_callback_is_cleared():
    code = """
import profiled; vb.initialize()
with Recorder():
    profiled.run_kernels("k", 1)
    print(profiled.has_tool())
print(profiled.has_tool()); vb.finalize()
"""
    assert lines_of(code) == ["True", "False"]


def test_kernels_on_another_thread_fire_while_this_one_changes_the_callbacks():
    code = """
import threading, profiled; vb.initialize()
with Recorder(leave_out="fence") as recorder:
    profiled.run_kernels_on_a_thread("k", 3)
print(len(recorder.arguments_of("end_parallel_for")))
thread = threading.Thread(target=profiled.run_kernels_on_a_thread, args=("k", 20_000))
thread.start()
while thread.is_alive():
    with Recorder(), tools.Timer():
        pass
vb.finalize()
"""
    assert lines_of(code) == ["3"]


def test_a_thread_that_is_joined_with_the_gil_held_is_heard_in_full_and_in_order():
    code = """
import profiled; vb.initialize()
def heard(work):
    with Recorder(leave_out="fence") as recorder:
        for _ in range(3):
            work()
            tools.mark_event("joined")
    # Without the addresses, and what Kokkos allocates for itself in a new thread.
    events = [event for event in recorder.events if "Kokkos::" not in str(event)]
    return [[part for part in event if type(part) is not int or part < 1000] for event in events]
profiled.run_workload()
usual = heard(profiled.run_workload)
assert len(usual) > 120
assert heard(profiled.run_workload_on_a_thread_with_the_gil_held) == usual
vb.finalize()
"""
    result = run(sys.executable, "-c", PRELUDE + code, cwd=MODULES)
    assert result.stderr.count("hear of that work late") == 1


def test_a_thread_waits_for_a_slow_callback_while_the_gil_is_free():
    code = """
import time, profiled; vb.initialize()
def begin(name, device):
    time.sleep(0.8)
    print([row for row in timer.tables()["times"] if row["name"] == name])
    return 0
timer = tools.Timer().start()
tools.set_begin_parallel_for_callback(begin)
profiled.run_kernels_on_a_thread("k", 1); vb.finalize()
"""
    assert lines_of(code) == ["[]"]  # the kernel has not run yet


def test_an_exception_never_unwinds_through_kokkos():
    code = """
import profiled; vb.initialize()
sys.unraisablehook = lambda report: print(report.exc_type.__name__)
tools.set_begin_parallel_for_callback(lambda name, device: sys.exit(1))
profiled.run_kernels("k", 3); vb.finalize(); print("end")
"""
    assert lines_of(code) == ["SystemExit", "end"]


def test_events_after_python_has_gone_are_dropped():
    code = """
import profiled; vb.initialize()
tools.set_profile_event_callback(print)
tools.set_finalize_callback(lambda: print("finalize"))
profiled.fire_during_exit()
"""
    assert lines_of(code) == ["finalize"]


def test_a_release_of_memory_from_before_the_tool_changes_no_total():
    code = """
import profiled; vb.initialize()
early = profiled.allocate("early")
with tools.Memory() as memory:
    del early
    late = profiled.allocate("late")
print([(row["label"], row["bytes"]) for row in memory.tables()["leaks"]])
print([row["high_water_bytes"] for row in memory.tables()["labels"] if row["label"] == "late"])
vb.finalize()
"""
    assert lines_of(code) == ["[('late', 1000)]", "[1000]"]


def test_an_allocation_may_be_heard_before_init():
    code = """
import profiled
recorder = Recorder(); recorder.start()
with tools.Memory() as memory:
    early = vb.zeros(10, label="early")
    vb.initialize()
    del early
print([event[0] for event in recorder.events if event[0] == "init" or "early" in event])
print([row for rows in memory.tables().values() for row in rows if row.get("label") == "early"])
vb.finalize()
"""
    row = {"space": "Host", "label": "early", "allocations": 1, "high_water_bytes": 80}
    assert lines_of(code) == [str(["allocate_data", "init", "deallocate_data"]), str([row])]


@needs_cuda
@pytest.mark.parametrize(("fences", "is_measured"), [(True, True), (False, False)])
def test_fences_make_the_timer_measure_the_kernel_and_not_its_launch(fences, is_measured):
    code = f"""
timer = tools.Timer(); timer.requires_global_fencing = {fences}; timer.start()
import slow_kernels
simulation = slow_kernels.Cuda(False)
simulation.write(1, 1_000_000_000)
print(simulation.is_busy())
del simulation; vb.finalize()
"""
    assert lines_of(code) == [str(not is_measured)]
