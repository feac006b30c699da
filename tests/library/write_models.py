"""Writes the ONNX files in this folder. They are committed, so that the tests need no Python."""

from pathlib import Path

import onnx

MODELS = {
    "blend": """(float[N, 3] x, float[N, 3] y, float gain) => (float[N, 3] mixed, float[N] total)
        <float[3, 3] reverse = {0, 0, 1, 0, 1, 0, 1, 0, 0}, int64[1] last = {1}> {
            reversed = MatMul(x, reverse)
            scaled = Mul(reversed, gain)
            mixed = Add(scaled, y)
            total = ReduceSum<keepdims = 0>(x, last)
        }""",
    "root": "(double[N, 3] x) => (double[N, 3] root) { root = Sqrt(x) }",
    "sum": "(double[N, 3] x) => (double sum) { sum = ReduceSum<keepdims = 0>(x) }",
}

for name, text in MODELS.items():
    model = onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": 20]> {name} {text}')
    onnx.save(model, Path(__file__).with_name(f"{name}.onnx"))
