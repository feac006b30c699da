"""A write to a read-only argument is prevented or refused."""

import numpy as np
import pytest

import viewbridge as vb
from host_calls import CUPY, DPNP, NUMPY, TORCH, call, field, given, model, out, values_of

WROTE = r'step, argument 1 \("x"\): the function wrote to this read-only argument'


@pytest.mark.parametrize("where", TORCH + CUPY + NUMPY + DPNP)
@pytest.mark.parametrize("body", ["x -= 273", "x[1] = 0", "x[1:] *= 2", "xp.add(x, 1, out=x)"])
def test_a_write_does_not_pass(where, body):
    framework, space = where
    x = field([280, 280], space, "x")
    with pytest.raises(ValueError, match=r"read-only"):
        call(model(framework, f"(x): {body}"), given(x))
    assert framework in ("torch", "cupy") or values_of(x) == [280, 280]


@pytest.mark.parametrize("where", TORCH)
@pytest.mark.parametrize("bad_call", [3, 7])
def test_pytorch_counts_a_write_in_any_call(where, bad_call):
    step = model("torch", f"(x):\n  if next(calls) == {bad_call}: x.view(-1)[:1].neg_()")
    x = field([[1, 2]], where[1], "x")
    for _ in range(bad_call - 1):
        call(step, given(x))
    with pytest.raises(vb.ConversionError, match=WROTE):
        call(step, given(x))
    call(step, given(x))


@pytest.mark.parametrize(
    ("framework", "body"),
    [
        ("torch", "x.data.add_(amount)"),
        ("torch", "x.numpy()[-1] += amount"),
        ("numpy", "np.ctypeslib.ctypes.c_double.from_address(x.ctypes.data).value += amount"),
        (None, "x.to_torch().add_(amount)"),
    ],
)
def test_any_other_write_is_found_by_the_next_audit_and_from_then_on(framework, body):
    step = model(framework, f"(x, amount): {body}")
    x = field(np.ones(6), label="x")[::2]
    for amount in [0] * 4 + [1] * 3:
        call(step, given(x), amount)
    for _ in range(2):
        with pytest.raises(vb.ConversionError, match=WROTE):
            call(step, given(x), 1)


@pytest.mark.parametrize("where", TORCH)
@pytest.mark.parametrize(
    "body",
    [
        "x.clamp_(min=0)",
        "x.unsqueeze_(0)",
        "x.t_(); x.t_()",
        "x.data = x.data.float()",
        "x.requires_grad_()",
        "x = x.clone(); x -= 1",
    ],
)
def test_what_changes_no_value_passes(where, body):
    step = model("torch", f"(x): {body}")
    x = field([[1, 2], [3, 4]], where[1])
    for _ in range(6):
        call(step, given(x))
    assert values_of(x) == [[1, 2], [3, 4]]


@pytest.mark.parametrize("where", TORCH + CUPY + NUMPY)
def test_an_input_may_change_through_an_output(where):
    x = field([1, 2], where[1])
    call(model(where[0], "(x, y): y[1:] = 2 * x[:1] + 1"), given(x), out(x))
    assert values_of(x) == [1, 3]


@pytest.mark.parametrize("where", TORCH)
def test_a_write_to_a_copy_harms_nothing(where):
    x, y = field([280.1], where[1]), field([0], where[1])
    call(model("torch", "(x, y): x -= 280; y[:] = x", dtype="float32"), given(x), out(y))
    assert values_of(x) + values_of(y) == [280.1, np.float32(280.1) - 280]


@pytest.mark.parametrize("where", TORCH)
@pytest.mark.parametrize("place", [(0, 0), (1499, 1498), (750, 0)])
def test_one_element_of_a_large_field_with_gaps_is_found(where, place):
    x = vb.zeros((1500, 1501), space=where[1], label="x")[:, :-1]
    with pytest.raises(vb.ConversionError, match=WROTE):
        call(model("torch", f"(x): x.data[{place}] = 1"), given(x))
