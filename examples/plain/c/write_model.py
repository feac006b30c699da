"""Writes distance.onnx, a network of two layers that gives |x| + |y| for each point."""

from pathlib import Path

import onnx

TEXT = """<ir_version: 10, opset_import: ["": 20]>
distance (float[rows, 2] points) => (float[rows] distances)
<float[2, 4] first = {1, -1, 0, 0, 0, 0, 1, -1}, float[4] second = {1, 1, 1, 1}> {
    signed = MatMul(points, first)
    hidden = Relu(signed)
    distances = MatMul(hidden, second)
}"""

onnx.save(onnx.parser.parse_model(TEXT), Path(__file__).with_name("distance.onnx"))
