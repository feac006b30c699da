"""Models as people write them: a correct one keeps its result, and a mistake throws."""

import textwrap

import numpy as np
import pytest

import viewbridge as vb
from host_calls import call, field, given, out, values_of

PRELUDE = """
import dataclasses, functools, logging, types, typing
import numpy as np

@dataclasses.dataclass
class State:
    t: object
    q: object
    def condense(self): self.q[self.t > 99] = 1

class Pair(typing.NamedTuple):
    t: object
    q: object

class Rain:
    def __call__(self, x, y): y[x > 99] = 1

class Drying(Rain):
    def __call__(self, x, y): super().__call__(x, y)

class Holder:
    def __init__(self, y): self.y = y

processes, drying, log = [Rain(), Drying()], Drying(), logging.getLogger()
"""
IMPORTS = {
    "numpy": "xp = np",
    "torch": """
import torch
from torch import nn
xp = torch

class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.Sequential(nn.Tanh(), nn.ReLU(inplace=True))
    def forward(self, x): return self.layers(x)

class Writer(nn.Module):
    def __init__(self):
        super().__init__()
        self.net = Net()
    @torch.inference_mode()
    def forward(self, x, y): y.copy_(self.net(x).view_as(y))

net, writer = Net(), Writer()
compiled = torch.compile(lambda x, y: y.copy_(2 * x), backend="eager")
""",
    "jax": "import jax, jax.numpy as xp\ndouble = jax.jit(lambda x: 2 * x)",
}

# Bodies of step(x, y). Those that accumulate need y in full precision.
CORRECT = [
    "State(x, y).condense()",
    "s = State(t=x, q=y); s.q[...] = 2 * s.t",
    "Holder(y).y[x > 99] = 1",
    "for process in processes: process(x, y)",
    "drying(x, y)",
    "def column(i):\n  if x[i, 0] > 99: y[i][:] = 1\nfor i in range(len(x)): column(i)",
    "for a, b in zip(x, y):\n  if a[0] > 99: b[:] = a",
    "flat = y.T.reshape(-1); flat[:] = 3; flat *= 2",
    "y.T.reshape(-1)[x.T.reshape(-1) > 99] = 1",
    "y = xp.asarray(y, dtype=x.dtype); y[...] = x; y *= 2",
    "x, y = xp.atleast_2d(x, y); y[...] = x",
    "f = {'t': x, 'dt': y}\nfor k in ['t']: f['d' + k][...] = 2 * f[k]",
    "for f in [{'a': y[0]}, {'b': y[1:]}]:\n  for name, a in f.items(): a[...] = len(name)",
    "y[...] = 0\nfor k in range(3): y += k * x",
    "for k in range(3):\n  if k == 0: y[...] = x\n  else: y += x",
    "y[0] = x[0]\nfor k in range(1, len(x)): y[k] = y[k - 1] + x[k]",
    "y[...] = xp.stack([2 * x[k] for k in range(len(y))])",
    "total = xp.zeros_like(y); total += x; y[...] = total",
    "y[...] = x; xp.clip(y, 0, 2, out=y); log.debug('%s', y.max())",
]
CORRECT_IN = {
    "numpy": [
        "xp = y.__array_namespace__(); y[...] = xp.sin(x)",
        "y.ravel(order='F')[:] = 3; y *= 2",
        "np.einsum('ij,ij->ij', x, x, out=y)",
        "np.einsum('ii->i', y[:2])[...] = 7",
        "np.putmask(y, x > 99, 1)",
        "np.random.default_rng(1).random(out=y, dtype=y.dtype)",
        "for cell in np.nditer(y, op_flags=['readwrite']):\n  if cell > 99: cell[...] = 0",
    ],
    "torch": [
        "writer(x, y)",
        "compiled(x, y)",
        "y[...] = net(x).type_as(y)",
        "y.copy_(net(x).to(y), non_blocking=True)",
        "nn.init.zeros_(y)",
        "y.zero_().index_add_(0, torch.tensor([0, 0, 1]), x)",
        "y.masked_fill_(x > 99, 1)",
        "y.numpy()[...] = x.numpy()",
    ],
    "jax": [
        "return double(x)",
        "return jax.vmap(lambda row: row / row.sum())(x)",
        "return xp.zeros_like(y).at[0].set(x[0])",
        "return y.at[x > 2].set(1)",
        "s = Pair(x, y); s = s._replace(q=2 * s.t); return s.q",
        "f = {'x': x, 'y': y}; f['y'] = 2 * f['x']; return f['y']",
        "return jax.lax.fori_loop(0, 3, lambda k, total: total + x, xp.zeros(y.shape, y.dtype))",
    ],
}
UNFILLED = [
    "s = State(x, y); s.q = 2 * s.t",
    "t, q = Pair(x, y); q = 2 * t",
    "f = {'y': y}; f['y'] = 2 * x; f['y'] += 1",
    "f = {'y': y}; f.update(y=2 * x)",
    "y = xp.stack([x[k] + y[k] for k in range(len(y))])",
    "def finish(result): y = result\nfinish(2 * x)",
    "for row in y: row = 0",
    "y = 2 * x; log.debug('%s', y)",
    "print(0, 1, y); y = 2 * x",
    "xp.clip(y, 0, 1)",
    "y.flatten()[:] = 1",
    "y[:, 1:].T[:, 1:].reshape(-1)[y[1:, 1] > -1][:] = 1",
    "y[~xp.isnan(x)][:] += 1",
]
# Bodies of step(t, on), whose state t is in double and would be rounded.
ROUNDED = [
    "if on: t[...] = 280\nt += 1e-9",
    "State(t, t).t += 1e-9",
    "t[...] = xp.stack([row + 1e-9 for row in t])",
    "rows = []\nfor row in t: rows.append(row + 1e-9)\nt[...] = xp.stack(rows)",
    "f = {'t': t}\nfor name in f: f[name] += 1e-9",
    "def advance(): t[...] += 1e-9\nadvance()",
    "for k in range(len(t)): t[k, :] += 1e-9",
]


def step_of(framework, parameters, body, dtype):
    source = (
        f"{PRELUDE}{IMPORTS[framework]}\ndef step({parameters}):\n{textwrap.indent(body, '  ')}"
    )
    exec(source, scope := {"__name__": __name__})
    return vb.takes(framework, dtype=dtype)(scope["step"]), scope["step"]


def fields(stale):
    return [field(values, layout=vb.LayoutLeft) for values in ([[1, 2]] * 3, [[stale] * 2] * 3)]


@pytest.mark.parametrize(
    ("framework", "body"),
    [(framework, body) for framework in ("numpy", "torch") for body in CORRECT]
    + [(framework, body) for framework, bodies in CORRECT_IN.items() for body in bodies],
)
def test_a_correct_model_gives_its_own_result(framework, body):
    for dtype in ["float32"] if framework == "jax" else [None, "float32"]:
        for stale in (0, 7):
            step, plain = step_of(framework, "x, y", body, dtype)
            x, y = fields(stale)
            copies = [np.array(view.to_numpy(), dtype, order="F") for view in (x, y)]
            arrays = list(map(plain.__globals__["xp"].asarray, copies))
            result = plain(*arrays)
            expected = np.asarray(arrays[1] if result is None else result)
            for _ in range(4):
                call(step, given(x), out(y))
                assert y.to_numpy().tobytes() == expected.astype(float).tobytes()


@pytest.mark.parametrize("framework", ["numpy", "torch"])
@pytest.mark.parametrize("body", UNFILLED)
def test_a_result_that_goes_nowhere_is_refused(framework, body):
    for stale in (0, 7):
        x, y = fields(stale)
        with pytest.raises(vb.ConversionError, match="neither written nor returned"):
            call(step_of(framework, "x, y", body, None)[0], given(x), out(y))
        assert values_of(y) == [[stale] * 2] * 3


@pytest.mark.parametrize("framework", ["numpy", "torch"])
@pytest.mark.parametrize("body", ROUNDED)
def test_state_that_would_be_rounded_is_refused(framework, body):
    with pytest.raises(vb.ConversionError, match="both reads and writes"):
        call(step_of(framework, "t, on", body, "float32")[0], fields(280)[1], False)
