"""A file from `vb.export` takes the call that the host made of the function."""

import math

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

import viewbridge as vb
from call_site import HostError, HostModel, Out
from onnx_files import numbers

ROWS = 7  # the examples have 5


def field(seed, rows=ROWS):
    return numbers(rows, 3, dtype="float64", seed=seed)


def blank(rows=ROWS):
    return np.full((rows, 3), np.nan)


@pytest.fixture(scope="module")
def export(tmp_path_factory):
    def exported(function, *args, **kwargs):
        path = tmp_path_factory.mktemp("exported") / "model.onnx"
        vb.export(function, args, path, kwargs=kwargs)
        return HostModel(path)

    return exported


@vb.takes("torch")
def physics(fields, tracers, heating, dt, scheme, spare, *, moist, limit=math.inf, mask=None):
    heating[...] = (fields["t"] * fields["q"]).clip(max=limit)
    if moist and scheme == "deep" and mask is None:
        for tracer in tracers:
            tracer += dt * fields["q"]
    return heating.sum()


def physics_call(rows=ROWS):
    return {
        "fields": {"t": field(0, rows), "q": field(1, rows)},
        "tracers": [field(2, rows), field(3, rows)],
        "heating": blank(rows),
        "dt": 60.0,
        "scheme": "deep",
        "spare": field(4, rows),
        "moist": True,
    }


@pytest.fixture(scope="module")
def step(export):
    return export(physics, **physics_call(5))


@pytest.mark.parametrize(
    ("positional", "changes"),
    [
        (6, {}),
        (0, {}),
        (3, {"dt": 2, "spare": "ignored"}),
        (6, {"limit": math.inf, "mask": None}),
    ],
)
def test_written_arguments_and_the_result_are_the_functions(step, positional, changes):
    expected, given = physics_call() | changes, physics_call() | changes
    total = physics(**expected)
    items = list(given.items())
    args, kwargs = [value for _, value in items[:positional]], dict(reversed(items[positional:]))
    assert step.number(*args, **kwargs) == pytest.approx(float(total))
    assert_allclose(given["heating"], expected["heating"])
    assert_allclose(given["tracers"], expected["tracers"])


def test_a_result_that_the_host_does_not_ask_for_is_dropped(step):
    expected, given = physics_call(), physics_call()
    physics(**expected)
    step(**given)
    assert_allclose(given["heating"], expected["heating"])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"scheme": "shallow"}, '"scheme" to be "deep", as it was at export'),
        ({"moist": False}, '"moist" to be "true"'),
        ({"moist": ...}, '"moist" to be "true", as it was at export, got nothing'),
        ({"limit": 0.5}, '"limit" to be "inf"'),
        ({"mask": field(0)}, '"mask" to be "None"'),
        ({"tracers": [field(0), field(1), field(2)]}, '"tracers" to have "2" entries'),
        ({"fields": {"t": field(0)}}, 'got none for "fields.q"'),
        ({"dt": ...}, 'got none for "dt"'),
        ({"dt": "long"}, "argument dt: expected an array or a number"),
        ({"heating": ...}, '"heating", which the model writes'),
        ({"heating": 1.0}, 'expected an array for "heating"'),
        ({"heating": blank(2)}, "expected the shape"),
        ({"colour": 1}, "argument colour: the exported function has no such parameter"),
        ({"spare": Out(blank())}, "argument spare: none of the outputs"),
    ],
)
def test_another_call_is_refused_and_writes_nothing(step, changes, message):
    original = physics_call()
    given = {name: value for name, value in (original | changes).items() if value is not ...}
    with pytest.raises(HostError, match=message):
        step.number(**given)
    assert np.isnan(original["heating"]).all()
    assert (original["tracers"][0] == field(2)).all()


def test_a_parameter_cannot_be_given_twice(step):
    with pytest.raises(HostError, match="argument fields: it is given twice"):
        step.number(physics_call()["fields"], **physics_call())


def test_a_returned_tuple_fills_the_out_arguments_in_order(export):
    @vb.takes("torch", dtype="float32")
    def split(x, written, doubled, parts):
        written[...] = x + 1
        return None, 2 * x, {"low": x - 1, "high": x + 3}

    model = export(split, field(0, 5), blank(5), blank(5), {"low": blank(5), "high": blank(5)})
    x, outputs = field(1), np.full((4, ROWS, 3), np.nan)
    written, doubled, low, high = outputs
    model(x, Out(written), Out(doubled), Out({"high": high, "low": low}))
    assert_allclose(outputs, [x + 1, 2 * x, x - 1, x + 3], atol=1e-6)
    with pytest.raises(HostError, match=r'an out argument for the result "return\.2\.low"'):
        model(x, Out(written), Out(doubled), Out({"high": high}))
    with pytest.raises(HostError, match="expected one result to return"):
        model.number(x, written, doubled, {})


def test_nested_results_fill_a_single_list(export):
    @vb.takes("torch")
    def nest(x, outputs):
        return [x + 1, x + 2], [x + 3]

    model = export(nest, field(0, 5), [[blank(5), blank(5)], [blank(5)]])
    x, first, second, third = field(1), blank(), blank(), blank()
    model(x, Out([[first, second], [third]]))
    assert_allclose([first, second, third], [x + 1, x + 2, x + 3])


def test_a_module_fills_out_arguments_that_are_not_its_parameters(export):
    torch.manual_seed(0)
    layer = torch.nn.Linear(3, 3).double()
    model = export(layer, field(0, 5))
    x, y = field(1), np.asfortranarray(blank())
    model(x, Out(y))
    assert_allclose(y, layer(torch.tensor(x)).detach())
    with pytest.raises(HostError, match="expected out arguments for the results"):
        model(x)
    with pytest.raises(HostError, match="argument 2: the exported function has no such parameter"):
        model(x, y)
    with pytest.raises(HostError, match="Pass one for each result"):
        model(x, Out(y), Out(blank()))
    model(x, Out(x))
    assert (x == y).all()


def test_a_modules_results_may_have_the_names_of_its_parameters(export):
    class Tendencies(torch.nn.Module):
        def forward(self, t, q, gain=2.0):
            return {"t": gain * q, "q": t - q}

    model = export(Tendencies(), field(0, 5), field(1, 5))
    t, q = field(2), field(3)
    for call in (
        lambda dt, dq: model(t, q, Out({"q": dq, "t": dt})),
        lambda dt, dq: model(t, q, 2.0, Out({"q": dq, "t": dt})),
        lambda dt, dq: model(t, q, q=Out(dq), t=Out(dt)),
    ):
        tendencies = np.zeros((2, ROWS, 3))
        call(*tendencies)
        assert_allclose(tendencies, [2 * q, t - q])
