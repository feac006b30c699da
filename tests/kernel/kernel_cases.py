"""Models with inputs, and the bits that `vb.Model` gives for them, as runner.hpp has them."""

import sys
from pathlib import Path

import numpy as np

import viewbridge as vb

sys.path.append(str(Path(__file__).parents[1] / "network"))

from onnx_files import as_tuple, dense, numbers, parse
from random_graphs import RandomGraph

ROWS = 37  # a whole warp, and a part of one
HARD = [np.nan, np.inf, -np.inf, -0.0, 1e-40, 1e30]
FUNCTIONS = "Sqrt Exp Log Tanh Sigmoid Erf Sin Cos Floor Round Softplus Elu"


def every_function(kind):
    lines = [f"{name.lower()} = {name}(x)" for name in FUNCTIONS.split()]
    lines += ["pow = Pow(x, z)", "mod = Mod<fmod = 1>(x, z)", "div = Div(x, z)"]
    lines += ["mul = Mul(x, z)", "sum = Add(mul, x)"]
    names = ", ".join(line.split()[0] for line in lines if not line.startswith("mul"))
    body = "\n".join([*lines, f"y = Concat<axis = 1>({names})"])
    return parse(f"({kind}[N, 3] x, {kind}[N, 3] z) => ({kind}[N, 48] y) {{ {body} }}")


def mixed_types():
    signature = (
        "(float[N, 5] x, int64[N, 2] k, bool[N] flag, double dt) => "
        "(double[N, 2, 3] y, int64[N] best, bool[N, 5] positive, float[N, 2] picked)"
    )
    body = """rows = Gather(table, k)  y = Mul(rows, dt)  top = ArgMax<axis = 1, keepdims = 0>(x)
        step = Cast<to = 7>(flag)  best = Add(top, step)  positive = Greater(x, zero)
        picked = GatherElements<axis = 1>(x, k)"""
    table = numbers(4, 3, dtype="float64")
    return parse(f"{signature} {{ {body} }}", table=table, zero=np.float32(0))


def zero_terms(weight):
    """Leaving out a term whose input is zero would lose the sign of a zero, or a NaN."""
    weights = np.abs(numbers(19, 21)) * np.where(np.arange(21) % 2, -1, 1).astype("f")
    weights[3, 4] = weight
    text = "(float[N, 19] x) => (float[N, 21] y) { r = Relu(x)  y = Gemm(r, w, b) }"
    return parse(text, w=weights, b=np.full(21, -0.0, "f"))


def long_recurrence():
    text = "(float[40, N, 2] x) => (float[40, 2, N, 3] y) "
    text += '{ y = LSTM<hidden_size = 3, direction = "bidirectional">(x, w, r) }'
    return parse(text, w=numbers(2, 12, 2), r=numbers(2, 12, 3, seed=1))


MODELS = {
    "Perceptron": lambda: dense([9, 150, 70, 3]),
    "Deep": lambda: dense([2, 700, 37], "Tanh", "float64"),
    "Floats": lambda: every_function("float"),
    "Doubles": lambda: every_function("double"),
    "Mixed": mixed_types,
    "SignedZero": lambda: zero_terms(1),
    "Infinite": lambda: zero_terms(np.inf),
    "LongRecurrence": long_recurrence,
}


def random_model(seed):
    return RandomGraph(seed, "float64" if seed % 3 == 0 else "float32").model


def input_for(parameter, seed):
    """Its first rows are hard, and then one is negative throughout."""
    axis = parameter.row_axis
    shape = [extent for at, extent in enumerate(parameter.shape) if at != axis]
    values = 3 * numbers(ROWS, *shape, dtype="float64", seed=seed)
    if np.dtype(parameter.dtype).kind == "f" and axis is not None:
        values.reshape(ROWS, -1)[: len(HARD), -1] = HARD
        values[len(HARD)] = -np.abs(values[len(HARD)])
    values = (values > 0 if parameter.dtype == "bool" else values).astype(parameter.dtype)
    return np.array(values[0]) if axis is None else np.moveaxis(values, 0, axis)


def by_row(arrays, parameters):
    def rows_first(array, axis):
        return np.stack([array] * ROWS) if axis is None else np.moveaxis(array, axis, 0)

    pairs = zip(arrays, parameters, strict=True)
    return [rows_first(array, of.row_axis).reshape(ROWS, -1).astype("d") for array, of in pairs]


def jacobian_of(model, inputs):
    tangent = model.tangent()
    reals = [
        (x, of.row_axis) for x, of in zip(inputs, model.inputs, strict=True) if x.dtype.kind == "f"
    ]
    columns = []
    for which, (x, axis) in enumerate(reals):
        for index in np.ndindex(x.shape if axis is None else tuple(np.delete(x.shape, axis))):
            directions = [np.zeros_like(other) for other, _ in reals]
            seed = directions[which]
            (seed if axis is None else np.moveaxis(seed, axis, -1))[index] = 1
            changes = as_tuple(tangent(*inputs, *directions))
            columns.append(np.concatenate(by_row(changes, tangent.outputs), 1))
    return np.stack(columns, 2)


def write_case(folder, name, has_jacobian):
    """For NAME.onnx: NAME.in, and the expected NAME.value and NAME.jacobian."""
    model = vb.Model(folder / f"{name}.onnx")
    inputs = [input_for(parameter, seed) for seed, parameter in enumerate(model.inputs)]
    values = by_row(as_tuple(model(*inputs)), model.outputs)
    files = {"in": by_row(inputs, model.inputs), "value": values}
    if has_jacobian:
        files["jacobian"] = [*values, jacobian_of(model, inputs)]
    for suffix, arrays in files.items():
        (folder / f"{name}.{suffix}").write_bytes(b"".join(array.tobytes() for array in arrays))


def main_text(cases):
    """`cases` says for each name whether to run its Jacobian too."""
    includes = [f'#include "{name}.hpp"' for name in [*cases, "runner"]]
    calls = [f"runner::run<{int(both)}>({name}(), {ROWS});" for name, both in cases.items()]
    start = "int main() { Kokkos::ScopeGuard kokkos;"
    return "\n".join([*includes, start, *calls, "}"])
