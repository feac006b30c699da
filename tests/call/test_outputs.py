"""A result that goes nowhere is refused, and a correct model never is."""

import functools
import random

import numpy as np
import pytest

import viewbridge as vb
from host_calls import (
    DPNP,
    JAX,
    MUTABLE,
    NUMPY,
    TORCH,
    call,
    field,
    given,
    model,
    out,
    values_of,
)

UNFILLED = r'step, argument 2 \("y"\): this out argument was neither written nor returned'

MISTAKES = [
    "pass",
    "y = 2 * x",
    "y = y + x",
    "y = xp.zeros_like(y); y[...] = x",
    "y = xp.where(x > 0, x, y)",
    "y.reshape(-1)[:] = 7",
    "xp.ravel(y)[...] = 7",
    "y[x > -1][:] = 7",
    "\n  if x.shape[0] > 9: y[...] = x",
    "\n  def fill(y): y = x\n  fill(x)",
]
CORRECT = [
    "y[...] = x",
    "y[0, 0] = x[0, 0]",
    "y[x > 9] = 1",
    "y *= 1",
    "y += 0 * x",
    "y[...] = x; y = y.sum()",
    "xp.add(x, 0, out=y)",
    "y.T[...] = x.T",
    "return x",
    "return y",
    "\n  if x.shape[0] < 9: y[...] = x",
    "\n  for row in range(len(x)): y[row][:] = x[row]",
    "\n  if (x > 9).any(): y[x > 9] = 1",
    "\n  try: 1 / 0\n  except ZeroDivisionError: y[:] = x",
    "(lambda: y.__setitem__(..., x))()",
    "locals()['y'][...] = x",
]


def fields(space, stale):
    return [field(np.full((3, 2), stale), space, name, layout=vb.LayoutLeft) for name in "xy"]


@pytest.mark.parametrize("where", MUTABLE)
@pytest.mark.parametrize("dtype", [None, "float32"])
@pytest.mark.parametrize("stale", [0, 7])
def test_each_mistake_is_refused_and_no_correct_model_is(where, dtype, stale):
    x, y = fields(where[1], stale)
    for body in MISTAKES:
        with pytest.raises(vb.ConversionError, match=UNFILLED):
            call(model(where[0], f"(x, y): {body}", dtype=dtype), given(x), out(y))
    for body in CORRECT:
        if dtype and "= " in body and body[2] in "*+":
            continue  # that is state, which test_precision.py has
        step = model(where[0], f"(x, y): {body}", dtype=dtype)
        for _ in range(3):
            call(step, given(x), out(y))
    assert y.to_numpy(copy=True).tobytes() == x.to_numpy(copy=True).tobytes()


@pytest.mark.parametrize("where", DPNP)
def test_a_device_without_cuda_is_checked_too(where):
    x, y = fields(where[1], 7)
    step = model(where[0], "(x, y, writes):\n  if writes: y[...] = x")
    call(step, given(x), out(y), True)
    with pytest.raises(vb.ConversionError, match=UNFILLED):
        call(step, given(x), out(y), False)
    assert values_of(y) == values_of(x)


@pytest.mark.parametrize("where", MUTABLE)
def test_a_model_that_stops_writing_is_found_by_the_next_audit(where):
    x, y = fields(where[1], 7)
    step = model(where[0], "(x, y):\n  if next(calls) < 6: y[...] = x")
    for _ in range(5 if where[0] == "torch" else 7):
        call(step, given(x), out(y))
    with pytest.raises(vb.ConversionError, match=UNFILLED):
        call(step, given(x), out(y))


@pytest.mark.parametrize("where", MUTABLE)
@pytest.mark.parametrize(
    ("body", "culprit"),
    [
        ("v['a'][:] = 0; v['b'][0]['c'] = 1", r"\['b'\]\[0\]\['c'\]"),
        ("v['a'][:] = 0; v['b'] = [{'c': 1}]", r"\['b'\]\[0\]\['c'\]"),
        ("return {'b': [{'c': v['b'][0]['c'] + 1}]}", r"\['a'\]"),
        ("\n  for entry in v['b']: entry['c'][...] = 0", r"\['a'\]"),
        ("\n  for key, value in v.items(): value = 0", r"\['a'\]"),
    ],
)
def test_an_entry_at_any_depth(where, body, culprit):
    a, c = field([7], where[1]), field([0], where[1])
    with pytest.raises(vb.ConversionError, match=f"argument v{culprit}: this out argument"):
        call(model(where[0], f"(v): {body}"), v={"a": out(a), "b": [{"c": out(c)}]})


def forgets(x, y):
    y = x  # noqa: F841


def fills(x, y):
    y[...] = x


def with_logging(function):
    @functools.wraps(function)
    def wrapper(*arguments, **named):
        return function(*arguments, **named)

    return wrapper


def as_object(function):
    class Model:
        def __call__(self, x, y):
            self.helper(x, y=y)

        helper = staticmethod(function)

    return Model()


def as_module(function):
    import torch

    class Model(torch.nn.Module):
        @vb.takes("torch")
        @torch.no_grad()
        def forward(self, x, y):
            function(x, y)

    return Model()


@pytest.mark.parametrize(
    "wrap",
    [
        lambda f: vb.takes("numpy")(with_logging(f)),
        lambda f: with_logging(vb.takes("numpy")(f)),
        lambda f: vb.takes("numpy")(functools.partial(lambda g, x, y: g(x, y), f)),
        lambda f: vb.takes("numpy")(as_object(f)),
        lambda f: lambda x, y: f(np.asarray(x), y.to_numpy()),
        as_module,
    ],
)
def test_the_write_may_be_in_a_helper(wrap):
    x, y = fields(vb.HostSpace, 7)
    call(wrap(fills), given(x), out(y))
    with pytest.raises(vb.ConversionError, match=UNFILLED):
        call(wrap(forgets), given(x), out(y))


@pytest.mark.parametrize("where", NUMPY)
@pytest.mark.parametrize("value", [0.0, -0.0])
def test_zeros_tell_whether_compiled_code_wrote(where, value):
    import scipy.linalg.blas

    x, y = field([value] * 3), field([0] * 6, label="y")
    step = vb.takes(where[0])(scipy.linalg.blas.dcopy)
    call(step, x, out(field([0] * 3)), wants_result=True)
    # f2py copies an array with gaps.
    step = vb.takes(where[0])(scipy.linalg.blas.dcopy)
    with pytest.raises(vb.ConversionError, match=UNFILLED):
        call(step, x, out(y[::2]), wants_result=True)
    assert not np.signbit(y.to_numpy()).any()


@pytest.mark.parametrize("where", MUTABLE)
def test_reshape_of_one_strided_axis_is_no_copy(where):
    state = field([1, 2, 3, 4], where[1])
    call(model(where[0], "(y): y.reshape(-1)[:] *= 1"), out(state[::2]))
    assert values_of(state) == [1, 2, 3, 4]


@pytest.mark.parametrize("where", MUTABLE)
def test_no_audit_changes_a_bit_of_any_result(where):
    statements = [
        "y[{i}] = x[{j}]",
        "y[{i}:] += x[{j}]",
        "y[x > {i}] = -0.0",
        "y[...] = x",
        "z = y[{i}:]; z[...] = {j}",
        "y.reshape(2, 2)[1] = x[{j}]",
        "x = x + y[{i}]",
    ]
    generator = random.Random(1)
    for _ in range(60):
        lines = [
            generator.choice(["", "if on: ", "if not on: ", "for _ in range(2): "])
            + generator.choice(statements).format(
                i=generator.randrange(4), j=generator.randrange(4)
            )
            for _ in range(generator.randrange(4))
        ]
        source = "(x, y, on):\n  " + "\n  ".join(
            [*lines, f"if on: y[{generator.randrange(4)}] = 1"]
        )
        start = generator.choice([[0, 0, 0, 0], [0, 1, 2, 3], [1, 1, np.nan, 1]])
        x, y, expected = (field(values, where[1]) for values in ([0, 1, 2, 3], start, start))
        step, share = model(where[0], source), getattr(vb, f"to_{where[0]}")
        for _ in range(2):
            call(step, given(x), out(y), True)
            step(share(x), share(expected), True)  # with no View, nothing is checked
        assert y.to_numpy(copy=True).tobytes() == expected.to_numpy(copy=True).tobytes()


@pytest.mark.parametrize("where", JAX)
def test_jax_has_to_return_each_output_and_nothing_else(where):
    x, y = (field([1, 2], where[1], name, dtype="f4") for name in "xy")
    step = model("jax", "(x, y, returns): y.at[:].set(x); return 2 * x if returns else None")
    call(step, given(x), out(y), True)
    call(step, given(x), out(y), True)
    with pytest.raises(vb.ConversionError, match=f"{UNFILLED}. JAX cannot write in place"):
        call(step, given(x), out(y), False)
    with pytest.raises(vb.ConversionError, match=r"step: .* JAX array of shape \(2,\).*::out"):
        call(step, given(x), y, True)
    call(model("jax", "(x): return {'loss': x.sum()}"), x)
    assert values_of(y) == [2, 4]


@pytest.mark.parametrize(
    "source", ["def f(x): yield", "async def f(x): pass", "async def f(x): yield"]
)
@pytest.mark.parametrize("wrap", [lambda f: f, vb.takes("numpy"), with_logging])
def test_a_body_that_never_ran(source, wrap):
    exec(source, scope := {})
    with pytest.raises(vb.ConversionError, match=r"step: .* its body has not run"):
        call(wrap(scope["f"]), field([0]))
    with pytest.raises(vb.ConversionError, match="its body has not run"):
        vb.takes("numpy", dtype="float32")(scope["f"])(field([0]))


@pytest.mark.filterwarnings("ignore:An output with one or more elements was resized")
@pytest.mark.parametrize("where", TORCH)
@pytest.mark.parametrize("bad_call", [1, 3])
def test_a_resized_tensor_never_writes_between_its_elements(where, bad_call):
    state, x = field(np.zeros((4, 3)), where[1]), field([1, 2, 3, 4], where[1])
    source = f"(x, y): torch.mul(x[:, None] if next(calls) == {bad_call} else x, 2, out=y)"
    step = model("torch", source)
    for _ in range(bad_call):
        call(step, given(x), out(state[:, 0]))
    assert values_of(state) == [[2, 0, 0], [4, 0, 0], [6, 0, 0], [8, 0, 0]]


@pytest.mark.filterwarnings("ignore:An output with one or more elements was resized")
@pytest.mark.parametrize("where", TORCH)
@pytest.mark.parametrize("mark", [out, lambda view: view])
@pytest.mark.parametrize(
    "body", ["torch.neg(x.flatten(), out=y)", "torch.neg(x[:1], out=y)", "y.data = x.float()"]
)
def test_a_tensor_that_no_longer_shows_its_view_is_refused(where, mark, body):
    x, y = fields(where[1], 7)
    step = model("torch", f"(x, y):\n  if next(calls) == 3: {body}\n  else: y[:] = x")
    for _ in range(2):
        call(step, given(x), mark(y))
    with pytest.raises(vb.ConversionError, match=r'argument 2 \("y"\): PyTorch resized'):
        call(step, given(x), mark(y))


@pytest.mark.parametrize("where", TORCH)
@pytest.mark.parametrize("dtype", [None, "float32"])
@pytest.mark.parametrize(
    "body", ["y.data = 2 * x", "y.set_(2 * x)", "y.share_memory_(); y[:] = 14"]
)
def test_a_tensor_that_moved_is_copied_to_its_view(where, dtype, body):
    step = model("torch", f"(x, y): {body}", dtype=dtype)
    for _ in range(3):
        x, y = fields(where[1], 7)
        call(step, given(x), out(y))
        assert values_of(y) == [[14, 14]] * 3
