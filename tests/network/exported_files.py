"""Writes ONNX files with PyTorch's own exporters, and looks into any file."""

import warnings

import numpy as np
import onnx
import torch

import viewbridge as vb

EXPORTERS = ["dynamo", "torchscript"]


def export_with(exporter, module, args, path, *, free_rows=True, **options):
    names = [f"x{at}" for at in range(len(args))]
    if free_rows and exporter == "dynamo":
        options["dynamic_shapes"] = [{0: torch.export.Dim.AUTO}] * len(args)
    elif free_rows:
        options["dynamic_axes"] = {name: {0: "rows"} for name in names}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        dynamo = exporter == "dynamo"
        torch.onnx.export(
            module, args, path, input_names=names, dynamo=dynamo, verbose=False, **options
        )
    return path


def edges_of(path):
    """The inputs and the outputs, each as `name: "float32 rows 4"`."""

    def described(edge):
        tensor = edge.type.tensor_type
        extents = [axis.dim_param or str(axis.dim_value) for axis in tensor.shape.dim]
        return " ".join([onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type).name, *extents])

    onnx.checker.check_model(path, full_check=True)
    graph = onnx.load(path).graph
    return tuple(
        {edge.name: described(edge) for edge in side} for side in (graph.input, graph.output)
    )


def metadata_of(path):
    return {entry.key: entry.value for entry in onnx.load(path).metadata_props}


def run_by_name(path, values):
    inputs, outputs = edges_of(path)
    result = vb.Model(path)(*(np.asarray(values[name]) for name in inputs))
    return dict(zip(outputs, result if len(outputs) > 1 else [result], strict=True))


def randoms(*shape, dtype=torch.float64, seed=0):
    return torch.randn(shape, dtype=dtype, generator=torch.Generator().manual_seed(seed))


def assert_close(actual, expected, tolerance):
    """Within that share of the largest value."""
    expected = expected.detach().numpy()
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    scale = np.abs(expected).max(initial=0)
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance * scale)
