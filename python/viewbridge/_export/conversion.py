"""Turns a trace into an ONNX model that says how a call's arguments map to it."""

import re
from typing import Any

import onnx
import onnxscript.optimizer
import torch
from onnx_ir.passes import common as passes
from onnxscript import ir

from viewbridge import _core
from viewbridge._export.arguments import Call, ExportError
from viewbridge._export.tracing import Trace, first_line_of
from viewbridge._export.translations import TRANSLATIONS, exact_numbers, with_exact_attributes

FORMAT = "1"
_OPSET = 20


def convert(trace: Trace, call: Call, frozen: dict[str, Any]) -> onnx.ModelProto:
    model = _translated(trace)
    _simplify(model)
    _name_edges(model.graph, trace)
    proto: onnx.ModelProto = ir.to_proto(model)
    _strip(proto)
    proto.producer_name, proto.producer_version = "viewbridge", _core.__version__
    metadata = {"format": FORMAT, "parameters": ",".join(call.parameters)}
    if call.defaults:
        metadata["defaults"] = ",".join(call.defaults)
    metadata |= {f"frozen.{name}": _text_of(value) for name, value in frozen.items()}
    onnx.helper.set_model_props(proto, {f"viewbridge.{key}": metadata[key] for key in metadata})
    return proto


def _text_of(value: Any) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    # The repr of an object may hold a path or an address.
    return str(value) if value is None or isinstance(value, int | float | str) else "default"


def _translated(trace: Trace) -> ir.Model:
    try:
        program = with_exact_attributes(trace.program)
        with exact_numbers():
            # Its optimizer would drop `+ 1e-8` and `* 1.000001`.
            exported = torch.onnx.export(
                program,
                opset_version=_OPSET,
                custom_translation_table=TRANSLATIONS,
                optimize=False,
                verbose=False,
            )
    except Exception as error:
        raise ExportError(
            f"PyTorch cannot write the function as ONNX: {first_line_of(error.__cause__ or error)}"
            "\nRewrite that step with other operations, or have the host call the function itself."
        ) from error
    assert exported is not None
    return exported.model


def _simplify(model: ir.Model) -> None:
    """Do what changes no value."""
    passes.InlinePass()(model)
    for _ in range(2):
        onnxscript.optimizer.fold_constants(model, onnx_shape_inference=True)
        passes.RemoveUnusedNodesPass()(model)
    passes.RemoveUnusedOpsetsPass()(model)
    passes.LiftConstantsToInitializersPass(lift_all_constants=True, size_limit=0)(model)
    passes.DeduplicateInitializersPass()(model)
    passes.CommonSubexpressionEliminationPass()(model)


def _name_edges(graph: ir.Graph, trace: Trace) -> None:
    # An output needs a value of its own, also where it equals an input or another output.
    for at, value in enumerate(graph.outputs):
        if value.producer() is None or value in graph.outputs[:at]:
            graph.append(copy := ir.node("Identity", [value]))
            copy.outputs[0].type, copy.outputs[0].shape = value.type, value.shape
            graph.outputs[at] = copy.outputs[0]

    # No argument's name starts with a slash.
    inner = [*graph.initializers.values(), *(one for node in graph for one in node.outputs)]
    for at, value in enumerate(inner):
        value.name = f"/{at}/{value.name}"
    inputs = dict(zip(trace.inputs, graph.inputs, strict=True))
    inputs = {name: value for name, value in inputs.items() if value.uses()}
    graph.inputs[:] = list(inputs.values())
    for name, value in inputs.items():
        value.name = name
    for name, value in zip(trace.outputs, graph.outputs, strict=True):
        value.name = f"{name}:out" if name in inputs else name


def _strip(model: onnx.ModelProto) -> None:
    """Leave out PyTorch's notes, which hold stack traces with the paths of this machine."""
    graphs = [model.graph]
    for graph in graphs:
        graph.ClearField("value_info")
        for part in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
            part.ClearField("metadata_props")
            part.ClearField("doc_string")
        attributes = [attribute for node in graph.node for attribute in node.attribute]
        graphs += [attribute.g for attribute in attributes if attribute.HasField("g")]
    for edge in (*model.graph.input, *model.graph.output):
        for axis in edge.type.tensor_type.shape.dim:
            if axis.dim_param:
                axis.dim_param = re.sub(r"\bs\d+\b", "rows", axis.dim_param)
