"""The timer, the memory tool, the trace and the report, from Python."""

import fcntl
import json
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

import viewbridge as vb
from project import ROOT, run
from spaces import holding, ramp
from viewbridge import tools


def test_the_timer_nests_regions_and_includes_those_still_open():
    section = tools.create_profile_section("section")
    with tools.Timer() as timer:
        tools.pop_region()
        tools.push_region("outer")
        for _ in range(3):
            tools.start_section(section)
            with tools.region("inner"):
                vb.fence()
            tools.stop_section(section)
        tools.destroy_profile_section(section)
    tools.pop_region()
    rows = {row["name"]: row for row in timer.tables()["times"]}
    assert {name: (row["regions"], row["kind"], row["calls"]) for name, row in rows.items()} == {
        "outer": ([], "region", 1),
        "inner": (["outer"], "region", 3),
        "viewbridge::fence": (["outer", "inner"], "fence", 3),
        "section": ([], "section", 3),
    }
    nested = [rows[name]["seconds"] for name in ("viewbridge::fence", "inner", "section", "outer")]
    assert 0 < nested[0] < nested[1] < nested[2] < nested[3]
    assert timer.tables() == timer.tables()


def test_the_memory_tool_has_high_water_marks_leaks_and_copies(memory_space):
    source, name = holding(ramp(10), vb.HostSpace), memory_space.name[:-5]
    with tools.Memory() as memory:
        kept = vb.empty(10, space=memory_space, label="kept")
        for size in (100, 300, 200):
            vb.empty(size, space=memory_space, label="scratch")
        vb.deep_copy(kept, source)
        vb.deep_copy(kept, 1)
    assert memory.tables() == {
        "spaces": [{"space": name, "allocations": 4, "high_water_bytes": 2480}],
        "labels": [
            {"space": name, "label": "kept", "allocations": 1, "high_water_bytes": 80},
            {"space": name, "label": "scratch", "allocations": 3, "high_water_bytes": 2400},
        ],
        "leaks": [{"space": name, "label": "kept", "allocations": 1, "bytes": 80}],
        "copies": [{"source": "Host", "destination": name, "copies": 1, "bytes": 80}],
    }


def test_the_trace_has_regions_counters_and_any_label(tmp_path):
    label = 'a "quoted" back\\slash\nline \x01 é 😀'
    with tools.Trace(tmp_path / "trace.json"):
        tools.pop_region()
        tools.push_region(label)
        vb.zeros(10)
    tools.pop_region()
    events = json.loads((tmp_path / "trace.json").read_text())[1:]
    assert [(event["ph"], event.get("name"), event.get("args")) for event in events] == [
        ("B", label, None),
        ("C", "Host", {"bytes": 80}),
        ("C", "Host", {"bytes": 0}),
        ("E", None, None),
    ]
    assert sorted(events, key=lambda event: event["ts"]) == events


def names_in(trace):
    return [event["name"] for event in json.loads(trace.read_text()) if event["ph"] == "i"]


def test_a_trace_leaves_earlier_and_running_traces_alone(tmp_path, capsys):
    path = tmp_path / "trace.json"
    path.touch()  # as tempfile does
    with tools.Trace(path) as first:
        tools.mark_event("a")
    with tools.Trace(path) as second:
        tools.mark_event("b")
        with tools.Trace(path) as third:
            tools.mark_event("c")
    assert {trace.path.name: names_in(trace.path) for trace in (first, second, third)} == {
        "trace.json": ["a"],
        "trace.run2.json": ["b", "c"],
        "trace.run3.json": ["c"],
    }
    assert f"goes to {third.path}" in capsys.readouterr().err


def test_a_trace_leaves_a_file_alone_that_another_rank_has_just_made(tmp_path):
    with (tmp_path / "trace.json").open("w") as other:
        fcntl.flock(other, fcntl.LOCK_EX)
        with tools.Trace(other.name) as trace:
            assert trace.path.name == "trace.run2.json"


@given(lengths=st.lists(st.sampled_from([0, 1, 4000, 65_000, 131_000, 300_000]), max_size=5))
def test_a_trace_is_whole_after_every_event(tmp_path_factory, lengths):
    names = ["x" * length for length in lengths]
    with tools.Trace(tmp_path_factory.mktemp("trace") / "trace.json") as trace:
        for count, name in enumerate(names, 1):
            tools.mark_event(name)
            assert names_in(trace.path) == names[:count]
    assert names_in(trace.path) == names
    assert trace.path.read_text().endswith("}\n]\n")
    trace.path.unlink()


def test_a_trace_may_go_to_a_pipe():
    code = "from viewbridge import tools\nwith tools.Trace('/dev/stdout'): tools.mark_event('a')"
    assert [event["ph"] for event in json.loads(run(sys.executable, "-c", code).stdout)] == [
        "M",
        "i",
    ]


def write_rank(folder, rank, calls, *, run=1, ranks=2, format=1):
    row = {"regions": [], "kind": "region", "name": "r", "calls": calls, "seconds": 1.0}
    run_members = {"ranks": ranks, "tools": "timer", "started": run}
    report = {"format": format, **run_members, "tables": {"times": [row]}, "ended": run}
    (folder / f"timer.rank{rank}.run{run}.json").write_text(json.dumps(report))


def test_a_report_takes_the_latest_run_alone(tmp_path):
    for rank in range(3):
        write_rank(tmp_path, rank, 999, run=9, ranks=3)
    write_rank(tmp_path, 0, 1, run=10)
    write_rank(tmp_path, 1, 4, run=10)
    (row,) = tools.read_report(tmp_path)["times"]
    assert (row["ranks"], row["calls_min"], row["calls_mean"], row["calls_max"]) == (2, 1, 2.5, 4)


def test_a_report_names_a_rank_that_was_killed(tmp_path):
    write_rank(tmp_path, 0, 1)
    (tmp_path / "timer.rank1.run1.json").write_text(
        '{"format":1,"ranks":2,"tools":"timer","started":1'
    )
    with pytest.warns(UserWarning, match="from rank 1, wrote no timer tables"):
        assert tools.read_report(tmp_path)["times"][0]["calls_min"] == 1


def test_a_report_refuses_what_it_cannot_read(tmp_path):
    with pytest.raises(FileNotFoundError, match="found none"):
        tools.read_report(tmp_path)
    write_rank(tmp_path, 0, 1, format=2)
    with pytest.raises(ValueError, match=r"expected format 1 .* got 2\. Upgrade"):
        tools.read_report(tmp_path)
    for text in ('{"format": 1, "ra', "[]", '{"format": 1, "ranks": 1, "tables": {"times": [1]}}'):
        (tmp_path / "timer.rank0.run1.json").write_text(text)
        with pytest.raises(ValueError, match=r"rank0\.run1\.json is damaged"):
            tools.read_report(tmp_path)


def test_format_1_opens():
    tables = tools.read_report(ROOT / "tests" / "python" / "stored" / "profile_format_1")
    assert [row["calls_max"] for row in tables["times"] if row["name"] == "step"] == [10]
    assert (tables["copies"][0]["bytes_max"], tables["leaks"]) == (80, [])


def test_traces_merge_even_when_one_was_cut_short(tmp_path):
    with tools.Trace(tmp_path / "trace.rank0.run1.json"), tools.region("r"):
        pass
    whole = (tmp_path / "trace.rank0.run1.json").read_text()
    (tmp_path / "trace.rank1.run1.json").write_text(whole[:-10])
    run(sys.executable, "-m", "viewbridge", "report", tmp_path)
    merged = json.loads((tmp_path / "trace.json").read_text())
    assert "".join(event["ph"] for event in merged) == "MBEMB"
