"""Small ONNX files, written in ONNX's text syntax, and models for each instruction set."""

import numpy as np
import onnx
from onnx import numpy_helper
from onnx.reference import ReferenceEvaluator

import hooks
import viewbridge as vb


def parse(text, opset=20, **weights):
    """`text` is "(float[N, 3] x) => (float[N, 3] y) { y = Relu(x) }"."""
    model = onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": {opset}]> test {text}')
    for name, values in weights.items():
        model.graph.initializer.append(numpy_helper.from_array(np.asarray(values), name))
    return model


def save(folder, model):
    path = folder / "model.onnx"
    path.write_bytes(model.SerializeToString())
    return path


def load(folder, text, opset=20, **weights):
    return vb.Model(save(folder, parse(text, opset, **weights)))


def reference(model, *inputs):
    names = [declared.name for declared in model.graph.input]
    with np.errstate(all="ignore"):
        return ReferenceEvaluator(model).run(None, dict(zip(names, inputs, strict=True)))


def with_each_instruction_set(path):
    """The model for each width of vector that this processor has."""
    models = {}
    for most in 16, 32, 64:
        with hooks.setting(most_vector_bytes=most):
            models[hooks.vector_bytes()] = vb.Model(path)
    return list(models.values())


def as_tuple(results):
    return results if isinstance(results, tuple) else (results,)


def numbers(*shape, dtype="float32", seed=0):
    """Between -1 and 1. They are the same with every NumPy, which promises that of no Generator."""
    bits = np.random.PCG64(seed).random_raw(int(np.prod(shape))) >> np.uint64(11)
    return (bits / 2.0**52 - 1).astype(dtype).reshape(shape)


def dense(widths, activation="Relu", dtype="float32", rows="N"):
    """A multilayer perceptron."""
    lines, weights, value = [], {}, "x"
    for layer in range(1, len(widths)):
        fan_in, fan_out = widths[layer - 1 : layer + 1]
        weights[f"w{layer}"] = numbers(fan_out, fan_in, dtype=dtype, seed=layer) / 4
        weights[f"b{layer}"] = numbers(fan_out, dtype=dtype, seed=100 + layer)
        lines.append(f"s{layer} = Gemm<transB = 1>({value}, w{layer}, b{layer})")
        value = f"a{layer}"
        lines.append(f"{value} = {activation}(s{layer})")
    lines[-1] = f"y = Identity(s{len(widths) - 1})"
    kind = {"float32": "float", "float64": "double"}[dtype]
    signature = f"({kind}[{rows}, {widths[0]}] x) => ({kind}[{rows}, {widths[-1]}] y)"
    return parse(signature + "{" + "\n".join(lines) + "}", **weights)
