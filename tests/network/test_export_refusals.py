"""What a file cannot do is refused, and leaves the file that was there."""

import itertools

import numpy as np
import pytest
import torch

import viewbridge as vb
from exported_files import edges_of, randoms

X = randoms(5, 3)
total = torch.zeros(3)


def accumulates(x):
    total.add_(1)
    return x + total


def loops_over_rows(x):
    return torch.stack([x[row] * 2 for row in range(len(x))])


def differs_when_traced(plain, traced):
    """As a fault in PyTorch's exporter would, so that only the run of the file can show it."""
    return lambda x, dt: (traced if torch.compiler.is_exporting() else plain)(x, dt)


def read_only(x):
    array = x.numpy().copy()
    array.flags.writeable = False
    return vb.asview(array)


REFUSALS = {
    "another framework": (vb.takes("numpy")(abs), (X,), r'got takes\("numpy"\)'),
    "too few arguments": (lambda x, y: x, (X,), "do not fit the function: missing .* 'y'"),
    "a failing example": (torch.nn.Linear(3, 2), (X,), "(?s)fails on the example.*dtype="),
    "no rows": (lambda x: x, (X[:0],), "expected an example with rows"),
    "no output": (lambda x, y: None, (X, X), "only rebinds the name"),
    "a write to an input": (lambda x: x.add_(1), (read_only(X),), '"x", which is read-only'),
    "double state in float32": (
        vb.takes("torch", dtype="float32")(lambda t: t.add_(1e-9)),
        (X,),
        'both reads and writes "t".*Keep it in double',
    ),
    "a complex array": (lambda z: z.abs(), (X * 1j,), 'complex128 for "z"'),
    "a text result": (lambda x: (x, "done"), (X,), 'got str as "return.1"'),
    "a callback": (lambda x, log: log(x), (X, print), 'uses "log"'),
    "one name twice": (lambda d: d["a.b"], ({"a.b": X, "a": {"b": X}},), '"d.a.b" would be'),
    "random numbers": (lambda x: x + torch.rand(3), (X,), "no state and no random numbers"),
    "state in a tensor": (accumulates, (X,), "no state"),
    "state in Python": (lambda x, n=itertools.count(): x + next(n), (X,), "no state"),  # noqa: B008
    "a branch on a scalar": (lambda x, dt: x if dt > 0 else -x, (X, 0.5), 'value of "dt"'),
    "a branch on an array": (lambda x: x if x.sum() > 0 else -x, (X,), "(?s)trace.*torch.where"),
    "NumPy": (lambda x: torch.from_numpy(np.exp(x.numpy())), (X,), "cannot trace"),
    "a loop over rows": (loops_over_rows, (X,), "fixes the number of rows"),
    "a branch on the rows": (lambda x: x if len(x) < 500 else -x, (X,), "on 500 rows"),
    "an unsupported operator": (lambda x: torch.linalg.det(x[:, None] + torch.eye(3)), (X,), "Det"),
    "a fault at zero": (
        differs_when_traced(lambda x, dt: x / (x + 1e-30), lambda x, dt: x / x),
        (X, 0.5),
        r'on zeros: "return"\[0, 0\] is nan and not 0.0',
    ),
    "a fault in the last digits": (
        differs_when_traced(lambda x, dt: x * 0.1, lambda x, dt: x * 0.10000000149),
        (X, 0.5),
        "on the example",
    ),
    "a fault with another scalar": (
        differs_when_traced(lambda x, dt: x * dt, lambda x, dt: x * 0.5),
        (X, 0.5),
        "on other scalars",
    ),
    "a fault in a column of small values": (
        differs_when_traced(lambda x, dt: x, lambda x, dt: x * torch.tensor([1, 1, 1.5])),
        (X.float() * torch.tensor([300, 1, 1e-7]), 0.5),
        r'on the example: "return"\[0, 2\]',
    ),
}


@pytest.mark.parametrize("case", REFUSALS)
def test_it_is_refused_and_the_old_file_stays(case, tmp_path):
    step, args, message = REFUSALS[case]
    path = tmp_path / "model.onnx"
    path.write_text("the last good one")
    with pytest.raises(ValueError, match=message) as refusal:
        vb.export(step, args, path)
    assert str(refusal.value).startswith("export: ")
    assert {entry.name: entry.read_text() for entry in tmp_path.iterdir()} == {
        "model.onnx": "the last good one"
    }


def test_fixed_shapes_serve_a_function_that_loops_over_rows(tmp_path):
    vb.export(loops_over_rows, (X,), tmp_path / "model.onnx", rows=None)
    assert edges_of(tmp_path / "model.onnx")[0] == {"x": "float64 5 3"}


def test_fixed_shapes_are_refused_where_the_file_would_run_wrongly_on_other_rows(tmp_path):
    with pytest.raises(ValueError, match="on 1 row"):
        vb.export(lambda x: x / len(x), (X,), tmp_path / "model.onnx", rows=None)


def test_its_own_arguments_are_checked(tmp_path):
    path = tmp_path / "model.onnx"
    with pytest.raises(TypeError, match="expected a function or a Module, got str"):
        vb.export("model:step", (X,), path)
    with pytest.raises(TypeError, match=r"Write \(x,\)"):
        vb.export(lambda x: x, X, path)
    with pytest.raises(TypeError, match="rows to be an axis"):
        vb.export(lambda x: x, (X,), path, rows="first")
    with pytest.raises(ValueError, match="which has 2, got 2"):
        vb.export(lambda x: x, (X,), path, rows=2)
    for place in (tmp_path, tmp_path / "missing" / "model.onnx"):
        with pytest.raises(ValueError, match="in a folder that exists"):
            vb.export(lambda x: x, (X,), place)
