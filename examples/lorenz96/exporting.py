"""Writes the fitted emulator as an ONNX file."""

import importlib.util
from pathlib import Path

import numpy as np
import onnx

import emulator
import viewbridge as vb

GRAPH = """
<ir_version: 8, opset_import: ["" : 17]>
emulator (double[members, 8] slow) => (double[members, 8] coupling) {
    x = Div(slow, scale)
    a = Mul(x, w4)  b = Add(a, w3)
    c = Mul(x, b)   d = Add(c, w2)
    e = Mul(x, d)   f = Add(e, w1)
    g = Mul(x, f)   quartic = Add(g, w0)
    of_neighbours = MatMul(x, neighbours)
    coupling = Add(quartic, of_neighbours)
}
"""


def export(framework: str, slow: vb.View, coupling: vb.View, path: str) -> None:
    """`slow` and `coupling` are the arguments of one call of `predict`."""
    weights = vb.asview(getattr(emulator, f"with_{framework}").weights).to_numpy(copy=True)
    if importlib.util.find_spec("torch"):
        twin = emulator.Emulator("torch")
        twin.weights = twin.xp.from_numpy(weights)
        vb.export(twin.predict, (slow, coupling), path)
        print(f"Exported {Path(path).resolve()} with vb.export")
    else:  # vb.export needs PyTorch, which is too large a download for a demo
        write_without_pytorch(weights, path)
        print(f"Exported {Path(path).resolve()} with onnx, since PyTorch is not installed")


def write_without_pytorch(weights: np.ndarray, path: str) -> None:
    left, right = (np.roll(np.eye(8), shift, 1) for shift in (1, -1))
    constants = {f"w{power}": weights[power] for power in range(5)}
    constants |= {"scale": emulator.SCALE, "neighbours": weights[5] * left + weights[6] * right}
    model = onnx.parser.parse_model(GRAPH)
    for name, value in constants.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(np.array(value), name))
    onnx.save(model, path)
