"""Writes the network with which `doctor` and the library's tests check the promise about bits.

self_test.bits holds its rows as little-endian doubles, each an input and then its output. They were
computed on x86-64. A release must give them again, so rerun this only to change the network.
"""

from pathlib import Path

import numpy as np
import onnx

import viewbridge as vb

FOLDER = Path(__file__).parents[1] / "python/viewbridge/_commands"
LAYERS = """
    product{n} = MatMul(x{n}, first{n})
    tanh{n} = Tanh(product{n})
    erf{n} = Erf(product{n})
    share{n} = Softmax(product{n})
    log{n} = Log(share{n})
    root{n} = Sqrt(share{n})
    gate{n} = Sigmoid(log{n})
    ratio{n} = Div(erf{n}, gate{n})
    hidden{n} = Sum(tanh{n}, root{n}, ratio{n})
    mixed{n} = MatMul(hidden{n}, second{n})
    y{n} = Mul(mixed{n}, x{n})"""
TEXT = f"""<ir_version: 10, opset_import: ["": 20]>
self_test (double[N, 6] x64) => (double[N, 12] y) {{
    x32 = Cast<to = 1>(x64) {LAYERS.format(n=32)} {LAYERS.format(n=64)}
    widened = Cast<to = 11>(y32)
    y = Concat<axis = 1>(widened, y64)
}}"""

generator = np.random.default_rng(0)
model = onnx.parser.parse_model(TEXT)
for bits in 32, 64:
    for name, shape in ("first", (6, 19)), ("second", (19, 6)):
        weights = (generator.normal(size=shape) / 3).astype(f"float{bits}")
        model.graph.initializer.append(onnx.numpy_helper.from_array(weights, f"{name}{bits}"))
onnx.save(model, FOLDER / "self_test.onnx")

x = generator.normal(size=(37, 6))
x[:6, 0] = [np.nan, np.inf, -0.0, 1e-41, 1e-311, 40]  # a device that flushes denormals fails
rows = np.hstack([x, vb.Model(FOLDER / "self_test.onnx")(x)])
rows.astype("<f8").tofile(FOLDER / "self_test.bits")
