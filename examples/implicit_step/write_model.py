"""Writes rates.onnx, a network fitted to the stiff reactions 2 A <-> B and B -> nothing."""

from pathlib import Path

import numpy as np
import onnx

TEXT = """<ir_version: 10, opset_import: ["": 20]>
rates (double[cells, 2] amounts) => (double[cells, 2] rates) {
    sums = Gemm(amounts, first, bias)
    hidden = Tanh(sums)
    rates = MatMul(hidden, second)
}"""

random = np.random.default_rng(0)
amounts = random.uniform(-0.1, 1.5, (4000, 2))
a, b = amounts.T
forward = 200 * (a * a - b)
rates = np.stack([-2 * forward, forward - b], 1)

first, bias = random.normal(0, 0.4, (2, 48)), random.normal(0, 0.6, 48)
second = np.linalg.lstsq(np.tanh(amounts @ first + bias), rates, rcond=1e-8)[0]

model = onnx.parser.parse_model(TEXT)
for name, values in {"first": first, "bias": bias, "second": second}.items():
    model.graph.initializer.append(onnx.numpy_helper.from_array(values, name))
onnx.save(model, Path(__file__).with_name("rates.onnx"))
