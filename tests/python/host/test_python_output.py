"""What a model has printed is in the log, however the host then dies."""

import os
import signal
import subprocess
import sys

import pytest

from plugin_steps import LOADER, PLUGIN

SCRIPT = """
import ctypes, sys
early = sys.stdout.write  # as a logger would hold it
for step in sys.argv[2:]:
    ctypes.CDLL(sys.argv[1]).run_step(step.encode())
"""
HOSTS = {"embedded": [LOADER, PLUGIN], "script": [sys.executable, "-c", SCRIPT, PLUGIN]}
PRINT = "import sys; print('column', 17); sys.stdout.buffer.write(b'is '); print('wet', end='')"
KILL = "import os, signal; os.kill(os.getpid(), signal.SIGTERM)"
REWRAP = "import io, sys; sys.stdout = io.TextIOWrapper(sys.stdout.detach(), 'ascii')"


def last_words(host, *steps, stdout=subprocess.PIPE):
    environment = os.environ | {"PYTHONUNBUFFERED": ""}
    command = [*HOSTS[host], "session", *steps]
    return subprocess.run(command, stdout=stdout, stderr=subprocess.PIPE, env=environment)


@pytest.mark.parametrize("host", HOSTS)
def test_it_reaches_a_pipe_before_an_abort(host):
    result = last_words(host, PRINT, "sys.stderr.write('why')", "abort")
    assert (result.returncode, result.stdout) == (-signal.SIGABRT, b"column 17\nis wet")
    assert result.stderr.startswith(b"why")


@pytest.mark.parametrize("host", HOSTS)
def test_it_reaches_a_file_before_a_signal_in_the_same_call(host, tmp_path):
    with (tmp_path / "log").open("w") as log:
        assert last_words(host, f"{PRINT}; {KILL}", stdout=log).returncode == -signal.SIGTERM
    assert (tmp_path / "log").read_text() == "column 17\nis wet"


def test_a_stream_that_is_held_from_earlier_is_covered():
    assert last_words("script", "early('held')", "abort").stdout == b"held"


def test_a_stream_that_the_model_makes_is_covered():
    steps = [f"{REWRAP}; print('first')", f"print('second', end=''); {KILL}"]
    assert last_words("embedded", *steps).stdout == b"first\nsecond"


@pytest.mark.parametrize("call", ["call", "call_on_thread"])
def test_exit_handlers_run_when_any_thread_exits_inside_a_call(call):
    model = "import atexit; atexit.register(print, 'saved'); model = lambda x, host: host(True)"
    result = last_words("embedded", "kokkos", model, call)
    assert (result.returncode, result.stdout) == (0, b"saved\n")
