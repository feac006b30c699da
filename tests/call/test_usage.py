"""What is read from a function's bytecode, which has to be the same in every version of Python."""

import textwrap

import pytest

from viewbridge._usage import calls
from viewbridge._usage.effects import Array

HELPERS = """
import dataclasses, io, logging, re, types, typing
import numpy as np

def fill(source, target, scale=1): target[...] = scale * source
def forward(*unnamed, **named): return fill(*unnamed, **named)
def by_keyword(*, target): target[0] = 1
def rows(array): yield from array

@dataclasses.dataclass
class State:
    t: object
    q: object
    def relax(self): self.q[...] = self.t

class Pair(typing.NamedTuple):
    t: object
    q: object

class Model:
    def run(self, a, b): self.store(b, a)
    @staticmethod
    def store(b, a): b[:] = a
    __call__ = run

class Derived(Model):
    def run(self, a, b): super().run(a, b)

model, derived, history, log = Model(), Derived(), [], logging.getLogger()
file, pattern = io.BytesIO(), re.compile("")
"""

FILLED = "writes is_written is_filled"
UPDATED = "reads writes is_written updates"
SELECTED = "writes is_written may_skip"
ESCAPED = "escapes may_skip"

# The body of step(x, y, on), and the facts about the out argument y, which is not row-major.
CASES = [
    ("pass", ""),
    ("y = 2 * x", "rebinds"),
    ("y[...] = x", FILLED),
    ("y[:] = x", FILLED),
    ("y[:, :] = x", FILLED),
    ("y[0, 1] = 1", "writes is_written"),
    ("y[1:] = x[:-1]", SELECTED),
    ("y[::2, on:] = 0", SELECTED),
    ("y[(x > 0) & ~np.isnan(x)] = 0", SELECTED),
    ("y[(x > 0) & ~np.isnan(x)][:] = 0", "reads"),
    ("y += x", UPDATED),
    ("y[1:] -= x", f"{UPDATED} may_skip"),
    ("y[:] = -y if on else +y", f"{UPDATED} is_filled"),
    ("y[:] = x; y *= 2", f"{FILLED} reads"),
    ("a = b = y; a, b = x, a; b[:] = a", f"{FILLED} rebinds"),
    ("return y", "is_returned"),
    ("return {'a': y + 1, 'b': 0}", "reads feeds_result"),
    ("assert y.shape == x.shape, 'shape'; y[:] = len(y)", FILLED),
    ("assert 0 < y.min() < 9", "reads"),
    ("for i in range(y[0, 0]): pass", "reads"),
    ("[1, 2][y[0, 0]]", "reads"),
    ("print(f'{y!r:>{on}} {y}', 1, y); log.info('%s', y)", "reads"),
    ("import numpy; from math import pi; y[:] = pi", FILLED),
    ("xp = y.__array_namespace__(); y[:] = xp.sin(x)", FILLED),
    # Views and copies
    ("y.T[...] = 0", SELECTED),
    ("y.reshape(-1)[:] = 0", "writes_copy"),
    ("y.T.reshape(-1)[:] = 0", "writes writes_copy"),
    ("np.asarray(y, dtype=float)[x > 0] = 0", "converts writes writes_copy may_skip"),
    ("np.array(y, copy=True)[:] = 0", "reads"),
    ("a, b = np.atleast_2d(x, y); b[:] = a", SELECTED),
    ("y.ctypes.data", "escapes"),
    # Branches and loops
    ("if on: y[:] = x", "writes"),
    ("if on: y[:] = x\nelse: y.fill(0)", FILLED),
    ("if on is None or not x.any(): return\ny[:] = x", "writes"),
    ("if not on: raise ValueError('off')\ny[:] = x", FILLED),
    ("(y if on else x)[:] = 0", "writes"),
    ("if (z := y) is not None: z[:] = 0", "writes"),
    ("match on:\n  case 1: y[:] = 1\n  case [a, b]: y[:] = a\n  case _: y[:] = 2", FILLED),
    ("for i in range(3): y[i] = x[i]", "writes may_skip"),
    ("for i in range(3):\n  if x[i, 0] > 0: y[i][:] = 0", "writes may_skip"),
    ("for i, row in enumerate(y): row[:] = i", "writes may_skip"),
    ("for a, b in zip(x, y): b[:] = a", "writes may_skip"),
    ("for row in y: row = 0", "rebinds"),
    ("for i in x:\n  if i: break\n  for j in i: continue\nelse: y[:] = 0", "writes"),
    ("for i in x:\n  if i: return i\ny[:] = 0", "writes"),
    ("while on: on -= 1\ny[:] = 0", FILLED),
    ("while True:\n  y[:] = 0\n  if on: break", FILLED),
    # Exceptions and contexts
    ("try: y[:] = x\nexcept ValueError as error: print(error)", "writes"),
    ("try: y[:] = x\nexcept (ValueError, KeyError): y[:] = 0", FILLED),
    ("try: y[:] = x\nexcept ValueError: raise KeyError from None", FILLED),
    ("try: z = x + 1\nfinally: y[:] = 0", FILLED),
    ("with np.errstate(all='ignore'): y[:] = x", FILLED),
    ("with open(on) as a, open(on) as b: return fill(x, y)", FILLED),
    ("with np.errstate(all='ignore'): y = x", "rebinds"),
    ("for i in x:\n  with open(on):\n    try: y[:] = i\n    except OSError: continue", "writes"),
    # Comprehensions and closures
    ("y[:] = [2 * row for row in x]", FILLED),
    ("y[:] = np.stack([y[i] + 1 for i in range(3) if i])", f"{UPDATED} is_filled"),
    ("[row.fill(0) for row in y]", "writes may_skip"),
    ("f = {k: v for k, v in [('y', y)]}; f['y'][:] = 0", FILLED),
    ("y[:] = sum(row for row in x)", FILLED),
    ("any(y.fill(i) for i in x)", ESCAPED),
    ("def inner(): y[:] = x\ninner()", FILLED),
    ("def inner(a): a = x\ninner(y)", "rebinds"),
    ("def inner(a: int, b=1, *, c=2): y[:] = a\ninner(1, 2, c=3)", FILLED),
    ("def inner(): z[:] = 0\nz = y\ninner()", ESCAPED),
    ("(lambda: y.fill(0))()", FILLED),
    ("for row in rows(y): row[:] = 0", ESCAPED),
    # Calls
    ("fill(x, y)", FILLED),
    ("fill(target=y, source=x, scale=2)", FILLED),
    ("fill(y, x)", "reads"),
    ("forward(x, target=y)", FILLED),
    ("forward(*[x, y])", FILLED),
    ("forward(x, *(y,), **{'scale': 2})", FILLED),
    ("by_keyword(**dict(target=y))", "writes is_written"),
    ("on(x, y)", ESCAPED),
    ("model.run(x, y)", FILLED),
    ("model(x, b=y)", FILLED),
    ("derived.run(x, y)", ESCAPED),
    ("np.add(x, 1, out=y)", f"{FILLED} resizes"),
    ("np.add(x, 1, y)", f"{FILLED} resizes"),
    ("np.add(x, 1, out=y, where=on)", f"{SELECTED} resizes"),
    ("x.sum(axis=0, out=y)", f"{FILLED} resizes"),
    ("np.copyto(y, x)", FILLED),
    ("np.add.at(y, on, 1)", f"{UPDATED} may_skip"),
    ("y.copy_(x.view_as(y).to(y))", FILLED),
    ("y.mul_(2)", UPDATED),
    ("file.write(y)", "escapes"),
    ("y[:] = len(pattern.findall(str(x)))", FILLED),
    ("locals()", ESCAPED),
    # Containers and objects
    ("f = {'x': x, 'y': y}; f['y'][:] = f['x']", FILLED),
    ("f = {'x': x, 'y': y}; f['y'] = 2 * f['x']", "rebinds"),
    ("f = {'y': y}; f.update(y=2 * x)", ""),
    ("f = {'y': y}; f['y'] += 1", UPDATED),
    ("f = [x, y]; f[1][:] = f[0]", FILLED),
    ("for a in (x, y): a[:] = 0", "writes"),
    ("for f in [{'a': x}, {'b': y}]:\n  for k, a in f.items(): a[:] = 0", "writes"),
    ("f = {'x': x, 'y': y}; f['d' + on][:] = f[on]", "reads writes"),
    ("s = State(x, q=y); s.q[:] = s.t", FILLED),
    ("s = State(x, y); s.q = 2 * s.t", "rebinds"),
    ("s = State(x, y); s.q += s.t", UPDATED),
    ("State(x, y).relax()", FILLED),
    ("t, q = Pair(x, y); q[:] = t", FILLED),
    ("types.SimpleNamespace(q=y).q[:] = 0", FILLED),
    ("model.last = y", f"{ESCAPED} is_kept"),
    ("model.last = lambda: y", f"{ESCAPED} is_kept"),
    ("history.append(y + 1)", "reads feeds_kept"),
    ("global last; last = y[0]", f"{ESCAPED} is_kept"),
]


def facts_about_y(body):
    exec(
        f"{HELPERS}\ndef step(x, y, on):\n{textwrap.indent(body, '  ')}",
        scope := {"__name__": __name__},
    )
    arrays = [
        Array(0, is_out=False, is_row_major=True, rank=2),
        Array(1, is_out=True, is_row_major=False, rank=2),
    ]
    facts = calls.survey(scope["step"], [*arrays, None], {}, arrays, [], is_immutable=False)
    return {name for name, numbers in facts.items() if 1 in numbers}


@pytest.mark.parametrize(("body", "expected"), CASES)
def test_the_facts(body, expected, monkeypatch):
    # With this, `except Exception` catches nothing, so a fault in the reader shows.
    monkeypatch.setattr(calls, "Exception", (), raising=False)
    assert facts_about_y(body) == set(expected.split())


def test_a_function_that_is_too_long_to_read_may_do_anything():
    assert facts_about_y("x = x + 1\n" * 10_000) == set(ESCAPED.split())
