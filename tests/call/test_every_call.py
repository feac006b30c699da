"""VIEWBRIDGE_CHECK, which audits every call and also looks for NaN."""

import os
import subprocess
import sys

import numpy as np
import pytest
import torch

import hooks
import viewbridge as vb
from host_calls import call, field, given, model, out

SCRIPT = """
import viewbridge as vb
vb.takes("numpy")(lambda x: x.fill(float("nan")))(x=vb.zeros(1, label="heat"))
"""


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        (" Yes", '<lambda>, argument x ("heat"): the function wrote NaN'),
        ("OFF", ""),
        ("sometimes", 'VIEWBRIDGE_CHECK is a switch, but is set to "sometimes"'),
    ],
)
def test_the_variable_is_a_switch(setting, message):
    environment = os.environ | {"VIEWBRIDGE_CHECK": setting}
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT], env=environment, capture_output=True, text=True
    )
    assert message in done.stderr
    assert bool(done.returncode) == bool(message)


@pytest.fixture(autouse=True)
def _checking():
    with hooks.setting(checks_every_call=True):
        yield


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "float64", "complex64"])
def test_the_largest_number_passes_and_infinity_does_not(dtype):
    view = vb.zeros((2, 2), dtype)
    write = vb.takes("torch")(lambda x, value: x[1].fill_(value))
    write(view, -torch.finfo(getattr(torch, dtype)).max)
    with pytest.raises(vb.ConversionError, match=r"argument 1: .* first at \(1, 0\)"):
        write(view, -np.inf)
    write(view, np.nan)  # that element was not finite before


def test_a_mistake_in_the_third_call_is_found():
    step = model("torch", "(x): x.data += next(calls) == 3")
    x = field([0])
    call(step, given(x))
    call(step, given(x))
    with pytest.raises(vb.ConversionError, match="read-only"):
        call(step, given(x))


def test_a_name_may_be_used_again_after_the_write():
    step = model("numpy", "(y): y[...] = 1; y = y.sum()")
    y = field([0, 0])
    for _ in range(3):
        call(step, out(y))
    assert y[0] == 1
