"""Junk for the command line, for the recording's variables and in a profile's files."""

import functools
import json
import math
import operator
import os
import shlex
import shutil
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from claims import mostly
from commands import command
from project import ROOT
from viewbridge import tools
from viewbridge._recording.writing.options import read_options

STORED = ROOT / "tests" / "python" / "stored"
# What a shell can pass. Without a slash it names no file outside the test's folder.
WORDS = st.binary(max_size=6).map(lambda word: os.fsdecode(word.translate(None, b"\0/"))) | (
    st.sampled_from(
        ["", "-1", "1e999", "nan", "9" * 5000, "::0", "1:2", "a:b", ".:.", "٣", "$'\"\n"]
    )
)


@pytest.fixture(scope="module", autouse=True)
def _in_a_folder_of_its_own(tmp_path_factory):
    folder = tmp_path_factory.mktemp("commands") / "here"
    shutil.copytree(STORED, folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        yield


def options(**usual):
    each = [
        mostly(st.just(value), WORDS).map(f"--{name}={{}}".format) for name, value in usual.items()
    ]
    return st.lists(mostly(st.one_of(each), WORDS), max_size=3)


REPLAY = ["replay", "recording_format_1.h5", "builtins:id", "--function=model.broken"]
STARTS_AND_OPTIONS = [
    (["run", "--print-env"], options(tool="timer", output="results")),
    (["report"], st.lists(st.sampled_from(["profile_format_1", "--json"]) | WORDS, max_size=2)),
    (["repair", "recording_format_1.h5"], st.lists(WORDS, max_size=1)),
    (REPLAY, options(function="model.broken", rank=0, calls=":1", device="cpu", rtol=1, atol=0)),
]


@given(st.one_of([rest.map(start.__add__) for start, rest in STARTS_AND_OPTIONS]))
@example(["run", "--tool=timer", "--", ""])
def test_a_command_runs_or_says_what_is_wrong(words):
    status, output, errors = command(*words)
    if status == 0:
        assert output
    else:
        assert status == 2
        assert errors.startswith(("usage: ", f"{words[0]}: ", "Recording: ", "[Errno 36]")) or (
            "Is a directory" in errors
        )


@given(WORDS)
@example("é \udcff '$x'\n")
def test_print_env_gives_a_shell_any_path(name):
    status, output, _ = command("run", "--print-env", f"--output=out{name}")
    assert status == 0
    assert f"VIEWBRIDGE_OUTPUT={Path.cwd()}/out{name}" in shlex.split(output)


def options_with(**variables):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VIEWBRIDGE_RECORD", "run.h5")
        for suffix, value in variables.items():
            patch.setenv(f"VIEWBRIDGE_RECORD_{suffix}", value)
        return read_options()


@given(WORDS | st.text("0123456789.,-+e_ kKMGTiB", max_size=6))
@example("1.5 GiB")
def test_a_recordings_numbers_mean_what_they_say_or_are_refused(text):
    digits = text.strip().rstrip("kKmMgGtTiIbB")
    power = sum(n * text.upper().count(unit) for n, unit in enumerate("KMGT", 1))
    for suffix, meaning in [
        ("EVERY", lambda: int(text) if text.strip() else 1),
        (
            "LIMIT",
            lambda: float(digits) * 1024**power if text.strip() not in ("", "0") else math.inf,
        ),
    ]:
        try:
            found = getattr(options_with(**{suffix: text}), suffix.lower())
        except ValueError as refusal:
            found = str(refusal)
        if isinstance(found, str):
            assert found.startswith(f"expected VIEWBRIDGE_RECORD_{suffix} to be")
        else:
            assert 0 <= found == meaning()


def places_in(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from places_in(value[key], (*path, key))


PROFILE = {path.name: path.read_text() for path in sorted(STORED.glob("profile_format_1/*"))}
PLACES = [(name, path) for name, text in PROFILE.items() for path in places_in(json.loads(text))]
TIMER = "timer.rank0.run1.json"
VALUES = [..., None, True, -1, 10**18, 10**400, math.nan, "", "\ud800\n", [], [1], ["r"], {}]


@given(st.sampled_from([place for place in PLACES if place[1]]), st.sampled_from(VALUES))
@example((TIMER, ("ranks",)), 10**18)
@example((TIMER, ("tables", "times", 1, "calls")), "")
@example((TIMER, ("tables", "times", 0, "name")), ...)
def test_a_damaged_profile_is_merged_or_named(place, value):
    name, (*parents, key) = place
    report = json.loads(PROFILE[name])
    parent = functools.reduce(operator.getitem, parents, report)
    if value is ...:
        del parent[key]
    else:
        parent[key] = value
    shutil.rmtree("damaged", ignore_errors=True)
    Path("damaged").mkdir()
    Path("damaged", name).write_text(json.dumps(report))
    status, output, errors = command("report", "damaged")
    if status == 0:
        assert output.replace("\n", "").isprintable()
    else:
        assert errors.splitlines()[-1].startswith("report: ")
        assert name in errors.splitlines()[-1]


def test_a_profile_may_have_been_through_an_editor(tmp_path):
    for name, text in PROFILE.items():
        indent = 2 if name == TIMER else None
        (tmp_path / name).write_text(json.dumps(json.loads(text), indent=indent), newline="\r\n")
    assert tools.read_report(tmp_path) == tools.read_report("profile_format_1")

    trace = tmp_path / "trace" / "trace.rank0.run1.json"
    trace.parent.mkdir()
    with tools.Trace(trace), tools.region("r"):
        pass
    events = json.loads(trace.read_text())
    trace.write_text(trace.read_text(), newline="\r\n")
    assert command("report", str(trace.parent))[0] == 0
    assert json.loads(trace.with_name("trace.json").read_text()) == events
