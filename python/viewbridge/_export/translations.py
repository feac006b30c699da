"""Where we replace PyTorch's own translation of an operation to ONNX."""

import contextlib
import functools
import math
from collections.abc import Iterator
from typing import Any
from unittest import mock

import torch
from onnxscript import ir, opset18
from onnxscript.function_libs.torch_lib.ops import core
from torch._decomp import get_decompositions
from torch.onnx._internal.exporter import _building

_aten = torch.ops.aten
_op: Any = opset18
_NO_END = 2**63 - 1


def _spliced(array: Any, middle: Any, axis: int, start: Any, is_last: bool) -> Any:
    """A write to a slice as Concat. PyTorch's ScatterND takes two transposes and an index array."""
    parts = [middle]
    if start not in (None, 0):
        parts.insert(0, _op.Slice(array, [0], [start], [axis]))
    if not is_last:
        extents = [_op.Shape(part, start=axis, end=axis + 1) for part in parts]
        parts.append(_op.Slice(array, functools.reduce(_op.Add, extents), [_NO_END], [axis]))
    return _op.Concat(*parts, axis=axis) if len(parts) > 1 else _op.Identity(middle)


def _slice_scatter(
    self: Any, src: Any, dim: int = 0, start: Any = None, end: Any = None, step: int = 1
) -> Any:
    if step != 1:
        return core.aten_slice_scatter(self, src, dim, start, end, step)
    extent = self.shape[dim] if isinstance(self.shape[dim], int) else _NO_END
    is_last = end is None or (isinstance(end, int) and end >= extent)
    return _spliced(self, src, dim % len(self.shape), start, is_last)


def _select_scatter(self: Any, src: Any, dim: int, index: Any) -> Any:
    axis = dim % len(self.shape)
    is_last = isinstance(index, int) and index + 1 in (0, self.shape[axis])
    return _spliced(self, _op.Unsqueeze(src, [axis]), axis, index, is_last)


def _copy(self: Any, src: Any, non_blocking: bool = False) -> Any:
    """PyTorch's forgets to broadcast."""
    cast = _op.Cast(src, to=self.dtype)
    return cast if src.shape == self.shape else _op.Expand(cast, _op.Shape(self))


def _fill(self: Any, value: Any) -> Any:
    """PyTorch's passes a number on as float32."""
    return _op.Expand(_op.Cast(value, to=self.dtype), _op.Shape(self))


def _log1p(self: Any) -> Any:
    """PyTorch's is log(1 + x), which is 0 for a small x. The ratio undoes the sum's rounding."""
    one = _op.CastLike(1.0, self)
    total = _op.Add(self, one)
    plain = _op.Log(total)
    corrected = _op.Mul(plain, _op.Div(self, _op.Sub(total, one)))
    return _op.Where(_op.Equal(total, one), self, _op.Where(_op.Less(self, one), corrected, plain))


def _expm1(self: Any) -> Any:
    """PyTorch's is exp(x) - 1, with the same fault."""
    half, one = _op.CastLike(0.5, self), _op.CastLike(1.0, self)
    return _op.Mul(_op.Tanh(_op.Mul(self, half)), _op.Add(_op.Exp(self), one))


def _clamp(self: Any, min: Any = None, max: Any = None) -> Any:
    """PyTorch turns numbers into tensors, and writes Max and Min, whose slope at a tie is 1/2."""
    bounds = (min, max)
    if not self.dtype.is_floating_point() or any(len(getattr(b, "shape", ())) for b in bounds):
        return core.aten_clamp_tensor(self, min, max)
    return core.aten_clamp(self, min, max)


TRANSLATIONS: dict[Any, Any] = {
    _aten.clamp.Tensor: _clamp,
    _aten.log1p.default: _log1p,
    _aten.expm1.default: _expm1,
    _aten.slice_scatter.default: _slice_scatter,
    _aten.select_scatter.default: _select_scatter,
    _aten.copy.default: _copy,
    _aten.fill.Scalar: _fill,
    _aten.fill.Tensor: _fill,
}

# ONNX has only float32 attributes, and PyTorch's translations of these put a number in one.
_WITH_ATTRIBUTES = [
    *("batch_norm", "native_batch_norm", "_native_batch_norm_legit"),
    *("_native_batch_norm_legit_no_training", "instance_norm"),
    *("group_norm", "native_group_norm", "layer_norm", "native_layer_norm"),
    *("celu", "elu", "gelu", "hardsigmoid", "hardswish", "hardtanh", "leaky_relu", "selu"),
    *("softplus", "addcdiv", "addcmul"),
]


def _var_mean(
    array: torch.Tensor, axes: list[int], unbiased: bool = True, keepdim: bool = False
) -> tuple[torch.Tensor, torch.Tensor]:
    """The heart of each norm, in a quarter of the operations that PyTorch's form takes."""
    deviation = array - array.mean(axes, keepdim=True)
    count = math.prod(array.shape[axis] for axis in axes or range(array.ndim))
    variance = (deviation * deviation).sum(axes, keepdim) / (count - unbiased)
    return variance, array.mean(axes, keepdim)


def _has_inexact_attribute(node: torch.fx.Node) -> bool:
    name = getattr(getattr(node.target, "overloadpacket", None), "__name__", "").rstrip("_")
    dtypes = [getattr(operand.meta.get("val"), "dtype", None) for operand in node.all_input_nodes]
    return name in _WITH_ATTRIBUTES and torch.float64 in dtypes


def with_exact_attributes(program: torch.export.ExportedProgram) -> Any:
    """Spell out, in simpler operations, each layer that has a setting which float32 would round."""
    graphs = [module.graph for module in program.graph_module.modules() if hasattr(module, "graph")]
    if not any(_has_inexact_attribute(node) for graph in graphs for node in graph.nodes):
        return program
    layers = [getattr(_aten, name) for name in _WITH_ATTRIBUTES]
    spelled_out = {
        operation: decomposition
        for table in (torch.export.default_decompositions(), get_decompositions(layers))
        for operation, decomposition in table.items()
        if getattr(operation, "overloadpacket", None) in layers
    }
    spelled_out[_aten.var_mean.dim] = _var_mean
    spelled_out[_aten.true_divide.Tensor] = torch.div  # on which PyTorch 2.11's exporter fails
    return program.run_decompositions(spelled_out)


@contextlib.contextmanager
def exact_numbers() -> Iterator[None]:
    """Have a Python float reach its cast as float64. PyTorch makes a float32 constant of it."""
    process = _building._process_python_constants

    def process_exactly(signature: Any, inputs: dict[str, Any], *rest: Any) -> Any:
        if signature.name in ("Cast", "CastLike") and isinstance(inputs["input"], float):
            inputs["input"] = ir.tensor(inputs["input"], dtype=ir.DataType.DOUBLE)
        return process(signature, inputs, *rest)

    with mock.patch.object(_building, "_process_python_constants", process_exactly):
        yield
