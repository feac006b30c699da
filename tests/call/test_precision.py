"""dtype= never costs state its digits, and never turns a finite value infinite."""

import numpy as np
import pytest

import viewbridge as vb
from host_calls import DPNP, JAX, MUTABLE, TORCH, call, field, given, model, out, values_of

ROUNDS = r'argument 1.* \("t"\): .*double-precision argument.*dtype=\{"t": "float64"'


def plain(view):
    return view


@pytest.mark.parametrize("where", MUTABLE)
@pytest.mark.parametrize("mark", [plain, out])
@pytest.mark.parametrize(
    "body",
    [
        "t += 1e-5",
        "t[1:] += 1e-5",
        "t[t > 0] += 1e-5",
        "t[...] = t + 1e-5",
        "xp.add(t, 1e-5, out=t)",
        "new = xp.zeros_like(t); new[:] = t + 1e-5; t[:] = new",
        "new = xp.sqrt(t * t) + 1e-5; t.reshape(-1)[:] = new",
        "\n  for level in range(2): t[level] = t[level] + 1e-5",
    ],
)
def test_state_is_refused_before_it_is_touched(where, mark, body):
    t = field([280, 280], where[1], "t")
    with pytest.raises(vb.ConversionError, match=ROUNDS):
        call(model(where[0], f"(t): {body}", dtype="float32"), mark(t))
    assert values_of(t) == [280, 280]


@pytest.mark.parametrize("where", MUTABLE + JAX)
def test_so_is_state_that_is_returned_or_passed_twice(where):
    t = field([280], where[1], "t")
    with pytest.raises(vb.ConversionError, match=ROUNDS):
        call(model(where[0], "(t): return t + 1e-5", dtype="float32"), out(t))
    with pytest.raises(vb.ConversionError, match=r"share elements with argument 1 .*float64"):
        call(model(where[0], "(t, new): return t + 1e-5", dtype="float32"), given(t), out(t))


@pytest.mark.parametrize("where", MUTABLE)
def test_a_write_out_of_sight_is_refused_once_it_shows(where):
    t = field([280.1], where[1], "t")
    step = model(where[0], "(t, change): locals()['t'][:] += change", dtype="float32")
    with pytest.raises(vb.ConversionError, match=ROUNDS):
        call(step, t, 1e-5 if where[0] == "torch" else 1)
    assert values_of(t) == [280.1]


@pytest.mark.parametrize("where", MUTABLE)
@pytest.mark.parametrize("mark", [plain, out])
@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("t[0] = 1", [1, -0.1]),
        ("t[t < 0] = 0", [0.1, 0]),
        ("t[...] = 1; t *= 2", [2, 2]),
        ("h = xp.tanh(t); h *= 2; t[1] = 1", [0.1, 1]),
        ("h = t[t > 0]; h *= 2; t[t > 9] = 1", [0.1, -0.1]),
    ],
)
def test_what_rounds_no_state_passes_and_other_elements_keep_their_digits(
    where, mark, body, expected
):
    t = field([0.1, -0.1], where[1])
    call(model(where[0], f"(t): {body}", dtype="float32"), mark(t))
    assert values_of(t) == expected


@pytest.mark.parametrize("where", JAX)
def test_the_elements_that_jax_passes_through_keep_theirs(where):
    t = field([0.1, 0.1], where[1])
    call(model("jax", "(t): return t.at[0].set(1)", dtype="float32"), out(t))
    assert values_of(t) == [1, 0.1]


@pytest.mark.parametrize("where", MUTABLE)
def test_a_dict_keeps_the_state_in_double(where):
    source = "(t, q): assert (t.itemsize, q.itemsize) == (8, 4); t += q"
    step = model(where[0], source, dtype={"t": "float64", "q": "float32"})
    t, q = field([280], where[1]), field([1e-5], where[1])
    for _ in range(5000):
        call(step, t, given(q))
        step(q=q, t=t)
    assert values_of(t) == [pytest.approx(280.1, abs=1e-8)]


def test_a_dict_reaches_methods_keywords_and_entries():
    class Model:
        @vb.takes("numpy", dtype={"a": "f4", "fields": {"q": "f4", "all": "f4"}, "extra": "f4"})
        def step(self, a, b, fields, **others):
            arrays = a, b, fields["q"], fields["t"], *fields["all"], *others.values()
            return [array.itemsize for array in arrays]

    x = field([1])
    entries = {"q": given(x), "t": given(x), "all": [given(x)]}
    found = call(Model().step, given(x), x, entries, extra=given(x), more=x, wants_result=True)
    assert found == [4, 8, 4, 8, 4, 4, 8]
    with pytest.raises(ValueError, match=r"parameters among \['t'\], got 'T'"):
        vb.takes("numpy", dtype={"T": "float64"})(lambda t: 0)


@pytest.mark.parametrize("where", MUTABLE + JAX + DPNP)
def test_an_overflow_on_the_way_in_is_an_error(where):
    x, y = field([np.inf, np.nan, 3e38], where[1], "x"), field([1e300] * 3, where[1])
    step = model(where[0], "(x, y): return x + 0", dtype="float32")
    for _ in range(2):
        call(step, given(x), out(y))
    x[2] = -1e51

    def call_twice():  # a GPU tells the next call, so that the host need not wait
        call(step, given(x), out(y))
        x[2] = 0
        call(step, given(x), out(y))

    with pytest.raises(vb.ConversionError, match=r'argument 1 \("x"\): .* too large for float32'):
        call_twice()
    x[2] = 0
    call(step, given(x), out(y))


@pytest.mark.parametrize("where", MUTABLE)
@pytest.mark.parametrize("body", ["y[:] = 1e51", "return y + 1e51"])
def test_so_is_one_on_the_way_out(where, body):
    y = field([0], where[1], "y", dtype="f4")
    with pytest.raises(vb.ConversionError, match=r'argument 1 \("y"\): .* too large for float32'):
        call(model(where[0], f"(y): {body}", dtype="float64"), out(y))


@pytest.mark.parametrize("where", TORCH)
def test_a_wider_model_may_update_its_state(where):
    t = field([1], where[1], dtype="f4")
    call(model("torch", "(t): t += 1", dtype="float64"), t)
    assert values_of(t) == [2]
