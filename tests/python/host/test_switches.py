"""A switch takes the words that people type, and refuses any other."""

import os
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from plugin_steps import PLUGIN, run_plugin
from viewbridge._core import parse_switch
from viewbridge._recording.writing.options import read_options

WORDS = dict.fromkeys(["", "0", "off", "false", "no"], False)
WORDS |= dict.fromkeys(["1", "on", "true", "yes"], True)
blanks = st.text(" \t\n", max_size=2)


@given(st.sampled_from(sorted(WORDS)), blanks, blanks, st.randoms())
def test_case_and_blanks_do_not_matter(word, before, after, random):
    typed = "".join(random.choice([letter, letter.upper()]) for letter in word)
    assert parse_switch(before + typed + after) is WORDS[word]


@given(st.text("01 nofyes-", max_size=4))
def test_no_other_text_is_a_switch(text):
    assert parse_switch(text) is WORDS.get(text.strip())


@pytest.mark.parametrize("word", ["0", " False"])
def test_off_records_nothing(word, tmp_path):
    steps = [PLUGIN, "session", "print('called')"]
    assert run_plugin(*steps, cwd=tmp_path, VIEWBRIDGE_RECORD=word) == "called\n"
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("variable", "value", "remedy"),
    [
        ("VIEWBRIDGE_RECORD", "1", "name of a file"),
        ("VIEWBRIDGE_CACHE_DIR", "On", "name of a folder"),
        ("VIEWBRIDGE_CHECK", "maybe", "Use 1, on"),
    ],
)
def test_each_import_refuses_what_is_not_understood(variable, value, remedy):
    script = "try: import viewbridge\nexcept ImportError: import viewbridge"
    options = {"env": os.environ | {variable: value}, "capture_output": True, "text": True}
    error = subprocess.run([sys.executable, "-c", script], **options).stderr.splitlines()[-1]
    assert error.startswith(f"ImportError: {variable} ")
    assert f'"{value}"' in error
    assert remedy in error


@pytest.mark.parametrize(("value", "limit"), [("off", float("inf")), ("1", 1), ("1.5k", 1536)])
def test_a_limit_is_a_size_or_off(value, limit, monkeypatch):
    monkeypatch.setenv("VIEWBRIDGE_RECORD", "run.h5")
    monkeypatch.setenv("VIEWBRIDGE_RECORD_LIMIT", value)
    assert read_options().limit == limit
