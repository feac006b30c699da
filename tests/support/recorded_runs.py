"""A process reads VIEWBRIDGE_RECORD once, so each recorded run is a process."""

import os
import subprocess
import sys

from project import MODULES

# `call` goes the way of a vb::Function, with the intents that `read` and `out` have given.
PRELUDE = """
import os, sys, time
import numpy as np
import viewbridge as vb

intents = {}
def marked(intent):
    return lambda view: (intents.update({id(view): intent}), view)[1]
read, out = marked("in"), marked("out")
def call(function, *unnamed, **named):
    name = f"model.{function.__name__}"
    return vb._core.call_as_host(name, function, list(unnamed), named, intents, False)
def count(x, step):
    x[...] = step + 1

def in_child(action, **variables):
    "A run of its own, which saves starting Python. Returns its exit code."
    import h5py, viewbridge._recording.writing.writer
    sys.stdout.flush()
    if (child := os.fork()) == 0:
        os.environ.update({name: str(value) for name, value in variables.items()})
        action()
        sys.exit()
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
"""


def run_script(folder, code, *arguments, prefix=(), **variables):
    variables = {"PYTHONPATH": str(MODULES), "VIEWBRIDGE_RECORD": "run.h5"} | variables
    command = [*prefix, sys.executable, "-c", PRELUDE + code, *map(str, arguments)]
    environment = os.environ | variables
    result = subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, text=True, timeout=300
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result


def record(folder, code, *arguments, **variables):
    """The same for a run that has to be quiet. Returns the recording's path."""
    assert run_script(folder, code, *arguments, **variables).stderr == ""
    return folder / "run.h5"


def assert_counts(calls):
    """Each is a call of `count`, and none is missing."""
    for step, call in enumerate(calls):
        assert (call["call"], call["inputs"]["step"]) == (step, step)
        assert (call["inputs"]["x"] == step).all()
        assert (call["outputs"]["x"] == step + 1).all()


# tests/python/stored/recording_format_1.h5 is what this gave.
EVERY_KIND = """
@vb.takes("numpy")
def step(heat, tendency, fields, dt, name, *rest, flag, log):
    heat += dt
    return heat[:, :2] * fields["mask"][:, None]

def total(values):
    return {"sum": float(np.sum(values.to_numpy())), "twice": 2 * values.to_numpy()}

def broken(x):
    raise KeyError("no such field")

padded = vb.zeros((3, 8), label="heat")
mask = read(vb.asview(np.array([True, False, True])))
tendency = out(vb.zeros((3, 2), layout=vb.LayoutLeft, label="d/dt"))
for index in range(3):
    others = [1 + 2j, None, 2**64 - 1, "a\\0b", (np.arange(2, dtype="f4"), 7)]
    call(step, padded[:, :5], tendency, {"mask": mask}, 0.5, "ü", *others, flag=True, log=print)
    call(total, vb.asview(np.arange(4 + index, dtype="i4")))
try:
    call(broken, mask)
except KeyError:
    pass
"""

# And recording_format_2.h5 is what EVERY_KIND and then this gave.
LATER_KINDS = """
def blocks(levels, tracers, notes):
    return [0.5] * 70
for index in range(2):
    vb.set_step(10 + index, 0.25 * index)
    tracers = [read(vb.asview(np.full(2, at, "f4"))) for at in range(65)]
    notes = [str(at) for at in range(65)] + [read(vb.asview(np.arange(3)))]
    call(blocks, read(vb.zeros(2, label=f"block {index}")), tracers, notes)
"""
