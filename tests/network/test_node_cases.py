"""ONNX's own tests of single operators. Each gives the expected values or is refused at load."""

import functools
import re
import warnings

import numpy as np
import onnx
from onnx import TensorProto, numpy_helper
from onnx.backend.test.case import node as node_cases

import hooks
import viewbridge as vb
from derivative_checks import assert_transposes
from onnx_files import as_tuple, save
from project import ROOT

# What PyTorch's exporters write for the networks that simulations use.
EXPORTED = """Gemm MatMul Einsum Conv ConvTranspose MaxPool Resize LSTM GRU BatchNormalization
InstanceNormalization LayerNormalization Softmax Add Sub Mul Div Pow Sqrt Exp Log Cos Abs Clip Relu
LeakyRelu Elu Gelu Mish Sigmoid Softplus Tanh Greater Less Or IsInf IsNaN Where Cast ReduceSum
ReduceMean ReduceL2 CumSum Concat Split Slice Gather ScatterND Pad Expand Reshape Flatten Squeeze
Unsqueeze Transpose Identity Shape Range Constant ConstantOfShape Equal Mod"""
TYPES = {getattr(TensorProto, name) for name in ("FLOAT", "DOUBLE", "INT32", "INT64", "BOOL")}
# The first of an operator's inputs that must be constants.
CONSTANT_FROM = {"ConstantOfShape": 0, "Range": 0, "Loop": 0, "If": 0} | dict.fromkeys(
    ["Resize", "CumSum", "Split", "Slice", "Pad", "Expand", "Reshape", "Squeeze", "Unsqueeze"], 1
)
CONSTANT_FROM |= {"Tile": 1, "Dropout": 1}


@functools.cache
def all_cases():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return node_cases.collect_testcases(None)


def operators_in(case):
    return {node.op_type for node in case.model.graph.node}


def has_our_types(case):
    graph = case.model.graph
    return all(value.type.tensor_type.elem_type in TYPES for value in [*graph.input, *graph.output])


def as_array(value):
    return numpy_helper.to_array(value) if isinstance(value, TensorProto) else np.asarray(value)


def bind_shapes(case):
    """The model with its shape inputs as constants, and the other inputs."""
    model = onnx.ModelProto()
    model.CopyFrom(case.model)
    bound = set()
    for node in model.graph.node:
        first = 1 if node.op_type.startswith("Reduce") else CONSTANT_FROM.get(node.op_type, 99)
        bound.update(node.input[first:])
    inputs = []
    for declared, value in zip(model.graph.input, case.data_sets[0][0], strict=True):
        if declared.name in bound:
            model.graph.initializer.append(numpy_helper.from_array(as_array(value), declared.name))
        else:
            inputs.append(as_array(value))
    return model, inputs


def outcome(case, folder):
    model, inputs = bind_shapes(case)
    try:
        loaded = vb.Model(save(folder, model))
    except vb.ConversionError as refusal:
        return f"refused: {refusal}"
    for found, wanted in zip(as_tuple(loaded(*inputs)), case.data_sets[0][1], strict=True):
        found, wanted = np.asarray(found), as_array(wanted)
        if (found.dtype, found.shape) != (wanted.dtype, wanted.shape):
            return f"wrong: {found.dtype} {found.shape} for {wanted.dtype} {wanted.shape}"
        if not np.allclose(
            found, wanted, rtol=case.rtol, atol=max(case.atol, 1e-6), equal_nan=True
        ):
            return f"wrong: {found} for {wanted}"
    return "passed"


def test_node_cases_pass_or_are_refused(tmp_path):
    supported = set(hooks.operators())
    cases = [
        case for case in all_cases() if operators_in(case) <= supported and has_our_types(case)
    ]
    if tuple(map(int, onnx.__version__.split(".")[:2])) < (1, 24):
        # Older references do not round the output's extent down, as the operator's text says to.
        cases = [
            case for case in cases if not re.search("downsample_scales.*align_corners", case.name)
        ]
    outcomes = {case.name: outcome(case, tmp_path) for case in cases}
    assert {name: text for name, text in outcomes.items() if text.startswith("wrong")} == {}

    passed = [case for case in cases if outcomes[case.name] == "passed"]
    exported = [case for case in cases if operators_in(case) <= set(EXPORTED.split())]
    passed_exported = sum(outcomes[case.name] == "passed" for case in exported)
    print(f"{len(passed)} of {len(cases)}, and {passed_exported} of {len(exported)} exported ones")
    print(*(f"{name} {text}" for name, text in outcomes.items() if text != "passed"), sep="\n")
    assert passed_exported >= max(450, 0.95 * len(exported))
    assert set().union(*map(operators_in, passed)) == supported


def test_each_operator_has_derivatives_or_is_refused_by_name(tmp_path):
    supported, derived, refused = set(hooks.operators()), set(), set()
    for case in all_cases():
        operators = operators_in(case)
        if not (operators <= supported and has_our_types(case)):
            continue
        proto, inputs = bind_shapes(case)
        try:
            model = vb.Model(save(tmp_path, proto))
        except vb.ConversionError:
            continue
        try:
            model.adjoint()
        except vb.ConversionError as refusal:
            if not re.search("expected a real (in|out)put", str(refusal)):
                refused.update(operator for operator in operators if operator in str(refusal))
            continue
        # These have a NaN on the way, in a branch that Where drops or in the slope of a root.
        has_nan = re.search("attention.*(mask|empty)|zero_variance", case.name)
        arrays = *inputs, *as_tuple(model(*inputs))
        if not has_nan and all(np.isfinite(array).all() for array in arrays):
            assert_transposes(model, *inputs, tolerance=1e-5, name=case.name)
            derived |= operators
    comparisons = {"Equal", "Greater", "GreaterOrEqual", "Less", "LessOrEqual", "IsInf", "IsNaN"}
    assert refused == comparisons | {"ArgMax", "ArgMin"}
    # None of their cases that we run has a real input.
    assert supported - derived - refused <= {"Loop", "Trilu", "Xor"}


def test_the_docs_list_each_operator():
    page = (ROOT / "docs" / "exported-models.md").read_text()
    table = page[page.index("| Kind | Operators |") :].partition("\n\n")[0]
    assert sorted(re.findall(r"`(\w+)`", table)) == sorted(hooks.operators())
