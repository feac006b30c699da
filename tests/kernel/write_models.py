"""Writes the ONNX files of kernel_test.cpp. They are kept, so that it builds with no Python."""

from pathlib import Path

import onnx

from kernel_cases import numbers, parse

CELL = """(float[N, 3] x, float[N, 2, 4] grid, float dt) => (float[N, 2, 4] next, float[N] total) {
    flat = Flatten(grid)
    both = Concat<axis = 1>(x, flat)
    sums = Gemm(both, first, bias)
    hidden = %s(sums)
    rates = MatMul(hidden, second)
    changes = Mul(rates, dt)
    shaped = Reshape(changes, shape)
    next = Add(grid, shaped)
    total = ReduceSum<keepdims = 0>(hidden, last)
}"""
WIDE = """(float[N, 1] x) => (float[N] y) {
    many = Expand(x, shape)
    sums = CumSum(many, one)
    waves = Sin(sums)
    y = ReduceSum<keepdims = 0>(waves, last)
}"""


def cell(activation, seed):
    shapes = {"first": (11, 37), "bias": (37,), "second": (37, 8)}
    weights = {name: numbers(*shape, seed=seed + len(name)) for name, shape in shapes.items()}
    return parse(CELL % activation, shape=[-1, 2, 4], last=[1], **weights)


MODELS = {
    "cell": cell("Relu", 0),
    "cell_retrained": cell("Relu", 10),
    "cell_with_tanh": cell("Tanh", 0),
    "wide": parse(WIDE, shape=[1, 9000], one=1, last=[1]),
}
for name, model in MODELS.items():
    onnx.save(model, Path(__file__).with_name(f"{name}.onnx"))
