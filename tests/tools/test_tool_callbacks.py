"""Python callbacks and annotations, without any kernel."""

import gc
import signal
import sys
import threading

import numpy as np
import pytest

import kokkos
import viewbridge as vb
from project import load
from recorder import Recorder
from spaces import holding, ramp
from viewbridge import _core, tools


@pytest.fixture(autouse=True)
def _clear_the_slots():
    yield
    for name in _core.callback_positions:
        getattr(tools, f"set_{name}_callback")(None)
    assert not tools.profile_library_loaded()


@pytest.fixture
def reported(monkeypatch):
    errors = []
    monkeypatch.setattr(sys, "unraisablehook", lambda report: errors.append(report.exc_value))
    return errors


def test_both_modules_have_the_same_interface():
    from kokkos.tools import push_region

    assert (kokkos.tools, push_region) == (vb.tools, tools.push_region)
    assert (tools.SpaceHandle("Host").name, tools.DeviceInfo().deviceID) == ("Host", 0)


def test_annotations_reach_each_tool_once_with_its_own_indices():
    with Recorder(first_index=10) as one, Recorder(first_index=500) as other:
        assert tools.profile_library_loaded()
        with tools.region("région"):
            section = tools.create_profile_section("section")
            tools.start_section(section)
            tools.mark_event("moment")
        tools.stop_section(section)
        tools.destroy_profile_section(section)
        tools.declare_metadata("key", "value")
    assert section == 10
    for recorder, index in [(one, 10), (other, 500)]:
        assert recorder.events == [
            ("push_region", "région"),
            ("create_profile_section", "section"),
            ("start_profile_section", index),
            ("profile_event", "moment"),
            ("pop_region",),
            ("stop_profile_section", index),
            ("destroy_profile_section", index),
            ("declare_metadata", "key", "value"),
        ]


def test_sections_stay_apart_when_a_tool_gives_them_one_index():
    tools.set_create_profile_section_callback(lambda name: 0)
    with Recorder() as recorder:
        first, second = map(tools.create_profile_section, "ab")
        tools.destroy_profile_section(second)
        tools.destroy_profile_section(first)
    assert recorder.arguments_of("destroy_profile_section") == [(2,), (1,)]


def test_region_decorates_and_closes_when_the_function_raises():
    @tools.region("countdown")
    def countdown(n):
        return countdown(n - 1) if n else 1 / 0

    with Recorder() as recorder, pytest.raises(ZeroDivisionError):
        countdown(1)
    assert recorder.events == [("push_region", "countdown")] * 2 + [("pop_region",)] * 2
    assert countdown.__name__ == "countdown"


def test_none_clears_a_slot():
    names = []
    tools.set_profile_event_callback(names.append)
    tools.mark_event("heard")
    tools.set_profile_event_callback(None)
    tools.mark_event("not heard")
    assert names == ["heard"]


@pytest.mark.parametrize(
    ("action", "error", "message"),
    [
        (lambda: tools.push_region(3), TypeError, "push_region: expected a str, got 3"),
        (lambda: tools.mark_event("a\0b"), ValueError, "null character"),
        (lambda: tools.start_section(987), ValueError, "create_profile_section.*got 987"),
        (lambda: tools.stop_section(-1), ValueError, "got -1"),
        (lambda: tools.region(print), TypeError, r'region\("name"\)'),
        (lambda: tools.region("r")(lambda: (yield)), TypeError, "before its body runs"),
        (lambda: tools.set_init_callback(3), TypeError, "a callable or None as init, got 3"),
        (lambda: tools.Timer().tables(), RuntimeError, "has not run"),
        (lambda: tools.Trace("/no/such/folder.json").start(), FileNotFoundError, "folder.json"),
    ],
)
def test_misuse_is_explained(action, error, message):
    with pytest.raises(error, match=message):
        action()


def test_viewbridges_own_allocations_and_copies_are_events(memory_space):
    source = holding(ramp(10, "i8"), vb.HostSpace)
    space, host = tools.SpaceHandle(memory_space.name[:-5]), tools.SpaceHandle("Host")
    with Recorder(leave_out="fence") as recorder:
        view = vb.zeros(10, "i8", space=memory_space, label="new")
        address = view.data.ptr
        vb.deep_copy(view, source)
        view[0] = 1
        part = view[1:]
        del view
        assert len(recorder.events) == 3
        del part
    assert recorder.events == [
        ("allocate_data", space, "new", address, 80),
        ("begin_deep_copy", space, "new", address, host, "field", source.data.ptr, 80),
        ("end_deep_copy",),
        ("deallocate_data", space, "new", address, 80),
    ]


def test_a_fence_is_one_event():
    with Recorder() as recorder:
        vb.fence()
    assert recorder.events == [("begin_fence", "viewbridge::fence", 0), ("end_fence", 1)]


def test_a_function_call_is_a_region_also_when_it_raises():
    def model(view):
        raise ValueError

    space = load("with_pybind11").Host
    with Recorder(leave_out="fence") as recorder, pytest.raises(RuntimeError, match="ValueError"):
        space.call_function(model)
    assert recorder.events == [("push_region", model.__qualname__), ("pop_region",)]


def test_an_exception_is_reported_once_and_the_callback_goes_on(reported):
    names = []
    tools.set_profile_event_callback(lambda name: names.append(name) or 1 / 0)
    tools.mark_event("a")
    tools.mark_event("b")
    assert (names, [type(error) for error in reported]) == (["a", "b"], [ZeroDivisionError])


@pytest.mark.parametrize("result", [None, "1", 1.0, -1, 2**64])
def test_a_wrong_index_is_reported_once_and_its_end_is_left_out(reported, result):
    ends = []
    tools.set_begin_fence_callback(lambda name, device: result)
    tools.set_end_fence_callback(ends.append)
    vb.fence()
    vb.fence()
    assert ([type(error) for error in reported], ends) == ([TypeError], [])
    assert f"got {result!r}" in str(reported[0])


def test_an_index_may_be_a_numpy_integer_of_64_bits():
    ends = []
    tools.set_begin_fence_callback(lambda name, device: np.uint64(2**64 - 1))
    tools.set_end_fence_callback(ends.append)
    vb.fence()
    assert ends == [2**64 - 1]


def test_ctrl_c_in_a_callback_reaches_the_program():
    tools.set_profile_event_callback(lambda name: signal.raise_signal(signal.SIGINT))
    with pytest.raises(KeyboardInterrupt), tools.region("for Python to notice it"):
        tools.mark_event("moment")


def test_what_a_signal_handler_raises_in_a_callback_reaches_the_program():
    tools.set_profile_event_callback(lambda name: signal.raise_signal(signal.SIGUSR1))
    previous = signal.signal(signal.SIGUSR1, lambda *_: sys.exit(3))
    with pytest.raises(SystemExit), tools.region("for Python to notice it"):
        tools.mark_event("moment")
    signal.signal(signal.SIGUSR1, previous)


def test_a_view_that_is_collected_inside_a_callback_is_still_heard():
    labels, cycle = [], [vb.zeros(1, label="the program's")]
    cycle.append(cycle)
    gc.collect()
    tools.set_profile_event_callback(lambda name: (gc.collect(), vb.zeros(1, label="the tool's")))
    tools.set_deallocate_data_callback(lambda handle, label, *_: labels.append(label))
    del cycle
    tools.mark_event("moment")
    assert labels == ["the program's"]


def test_a_callback_may_allocate_and_annotate():
    class Busy(tools.Tool):
        calls = 0

        def allocate_data(self, *_):
            self.calls += 1
            with tools.region("inside"):
                vb.zeros(1)

        push_region = deallocate_data = allocate_data

    with Busy() as busy, tools.Memory() as memory:
        vb.zeros(1)
    assert (busy.calls, memory.tables()["spaces"][0]["allocations"]) == (2, 3)
    with Busy(), Busy():
        vb.zeros(1)


def test_a_callback_may_stop_its_own_tool():
    class Once(Recorder):
        def profile_event(self, name):
            self.events.append(name)
            self.stop()

    once = Once().start()
    tools.mark_event("a")
    tools.mark_event("b")
    assert once.events == ["a"]


def test_threads_annotate_at_once():
    def work():
        for _ in range(500):
            with tools.region("work"):
                vb.zeros(1)

    with Recorder() as recorder, tools.Timer() as timer:
        threads = [threading.Thread(target=work) for _ in range(4)]
        for action in (threading.Thread.start, threading.Thread.join):
            for thread in threads:
                action(thread)
    assert len(recorder.arguments_of("allocate_data")) == 2000
    assert [(row["regions"], row["calls"]) for row in timer.tables()["times"]] == [([], 2000)]
