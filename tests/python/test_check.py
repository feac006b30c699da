"""VIEWBRIDGE_CHECK, from Python. tests/cpp/host_test.cpp has the cases that need a host."""

import os
import sys

import numpy as np
import pytest
import torch

import viewbridge as vb
from project import run
from viewbridge._core import check_calls
from viewbridge._parameter_use import use_of

SCRIPT = """
import viewbridge as vb
try:
    vb.takes("numpy")(lambda x: x.fill(float("nan")))(x=vb.zeros(1, label="heat"))
except vb.ConversionError as error:
    print(error)
"""


@pytest.mark.parametrize(("setting", "checks"), [("1", True), ("0", False)])
def test_the_variable_turns_it_on(setting, checks):
    output = run(
        sys.executable, "-c", SCRIPT, env=os.environ | {"VIEWBRIDGE_CHECK": setting}
    ).stdout
    assert output.startswith('<lambda>, argument x ("heat"): the function wrote NaN') == checks


@pytest.fixture
def _checking():
    before = check_calls(True)
    yield
    check_calls(before)


@pytest.mark.usefixtures("_checking")
@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "float64", "complex64"])
def test_the_largest_number_passes_and_infinity_does_not(dtype):
    view = vb.zeros((2, 2), dtype)
    write = vb.takes("torch")(lambda x, value: x[1].fill_(value))
    write(view, -torch.finfo(getattr(torch, dtype)).max)
    with pytest.raises(vb.ConversionError, match=r"argument 1: .* first at \(1, 0\)"):
        write(view, -np.inf)


def rebinds(x, y):
    y = np.exp(x)  # noqa: F841


def rebinds_to_write(x, y):
    y = vb.to_numpy(y)
    y[:] = x


def scales(x, y):
    y *= x


def writes_inside(x, y):
    (lambda: y.fill(x))()


@pytest.mark.parametrize(
    ("function", "use"),
    [
        (rebinds, "dropped"),
        (lambda x, y: x, "dropped"),
        (scales, "updated"),
        (rebinds_to_write, "updated"),
        (lambda x, y: np.negative(x, out=y), "updated"),
        (lambda x, y: y.copy_(x), "updated"),
        (lambda x, y: x + y, "unknown"),
        (writes_inside, "unknown"),
        (lambda *x, y: 0, "unknown"),
        (np.copyto, "unknown"),
    ],
)
def test_the_use_of_a_parameter_is_read_from_the_code(function, use):
    assert use_of(function, 1) == use
