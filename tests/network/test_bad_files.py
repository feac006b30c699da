"""A file that cannot run is refused at load, quickly, with the reason."""

import os
import random
import subprocess
import sys

import numpy as np
import onnx
import pytest
from numpy.testing import assert_array_equal
from onnx import TensorProto, helper

import viewbridge as vb
from onnx_files import dense, load, numbers, parse, save
from random_graphs import RandomGraph

UNSUPPORTED = """(float[N, 4] x, float16[N] half) => (float[N, 4] y) {
    a, i = TopK(x, k)  b, j = TopK(a, k)  c = com.example.Mystery(b)
    d = Relu<slope = 2>(c)  y = Pad<mode = "mirror">(d, k) }"""
FINDINGS = [
    "the type float16",
    "the operator TopK",
    "the operator com.example.Mystery",
    "Relu with slope",
    "Pad with mode=mirror",
]


def test_all_that_is_unsupported_is_in_one_message(tmp_path):
    with pytest.raises(vb.ConversionError, match="name the Python function") as refusal:
        load(tmp_path, UNSUPPORTED)
    assert f"model.onnx: not supported: {'; '.join(FINDINGS)}. " in str(refusal.value)


def test_inspect_lists_what_is_unsupported(tmp_path):
    path = save(tmp_path, parse(UNSUPPORTED))
    command = [sys.executable, "-m", "viewbridge", "inspect", path]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 1, result.stderr
    assert result.stdout.splitlines()[-5:] == [f"unsupported {finding}" for finding in FINDINGS]


CONSTANTS = {"w": numbers(3, 5), "big": [2**20, 2**20], "large": [2**14, 2**14], "yes": True}
CONSTANTS |= {"half": np.float32(0.5), "many": 2**62, "nine": [9], "deep": [1] * 17}
BODY = """<body = b (int64 i, bool c, float[] a) => (bool d, float[] e) {
    d = Identity(c)  e = Neg(a) }>"""
INCONSISTENT = {
    r"MatMul: expected matrices .*, got \(8, 4\) and \(3, 5\)": "y = MatMul(x, w)",
    r'Neg: expected an earlier value named "z"': "y = Neg(z)  z = Neg(y)",
    r'expected one value named "y", got two': "y = Neg(x)  y = Abs(x)",
    r'expected an earlier value named "y"': "z = Neg(x)",
    r"Add: expected input 2, got none": "y = Add(x)",
    r"Add: expected operands of one type": "y = Add(x, many)",
    r"expected the declared type for the output": "y = Shape(x)",
    r"Softmax: expected one of 2 axes, got 2": "y = Softmax<axis = 2>(x)",
    r"Softmax: expected integers as axis": "y = Softmax<axis = 1.0>(x)",
    r"Gather: expected an index into 4 elements, got 9": "y = Gather<axis = 1>(x, nine)",
    r"Reshape: expected a constant for a shape": "s = Cast<to = 7>(x)  y = Reshape(x, s)",
    r"dropout in training mode.*eval\(\)": "y = Dropout(x, half, yes)",  # pytorch 103681
    r"at most 1073741824 elements": "y = ConstantOfShape(big)",
    r"MiB of constants and indices": "y = ConstantOfShape(large)",
    r"at most 16 axes": "y = ConstantOfShape(deep)",
}


@pytest.mark.parametrize(("message", "body"), INCONSISTENT.items(), ids=range(len(INCONSISTENT)))
def test_an_inconsistent_or_oversized_graph(tmp_path, message, body):
    with pytest.raises(vb.ConversionError, match=message):
        load(tmp_path, f"(float[N, 4] x) => (float[] y) {{ {body} }}", **CONSTANTS)


def test_an_endless_loop(tmp_path):
    text = f"(float[4] x) => (float[] y) {{ y = Loop(many, yes, x) {BODY} }}"
    with pytest.raises(vb.ConversionError, match="at most 500000 steps"):
        load(tmp_path, text, **CONSTANTS)


@pytest.mark.parametrize("opset", [6, 30])
def test_an_opset_that_we_do_not_know(tmp_path, opset):
    with pytest.raises(vb.ConversionError, match=rf"opset {opset} \(outside 7 to 29\)"):
        load(tmp_path, "(float[N] x) => (float[N] y) { y = Neg(x) }", opset)


def test_graphs_nested_too_deep(tmp_path):
    model = parse("(float[N] x) => (float[N] y) { y = Neg(x) }")
    for _ in range(17):
        node = helper.make_node("If", ["x"], ["y"], then_branch=model.graph)
        model.graph.node[0].CopyFrom(node)
    with pytest.raises(vb.ConversionError, match="nested at most 16 deep"):
        vb.Model(save(tmp_path, model))


def test_too_many_entries(tmp_path):
    empty_nodes = b"\x0a\x00" * 2**19
    (tmp_path / "many.onnx").write_bytes(b"\x3a\x80\x80\x40" + empty_nodes)
    with pytest.raises(vb.ConversionError, match="at most 500000 nodes"):
        vb.Model(tmp_path / "many.onnx")


def test_a_weight_with_too_little_data(tmp_path):
    model = dense([4, 2])
    model.graph.initializer[0].dims[0] = 2**26
    with pytest.raises(vb.ConversionError, match=r'weight "w1": expected data for the shape'):
        vb.Model(save(tmp_path, model))


def test_what_is_no_model(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "pointer").write_text("version 1\noid sha256:0123\nsize 300000\n")
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(2**31 + 1)
    faults = {"absent": "No such file", ".": "not a regular file", "pipe": "not a regular file"}
    for name, message in (faults | {"pointer": "of another kind", "huge": "at most 2 GiB"}).items():
        with pytest.raises(vb.ConversionError, match=message):
            vb.Model(tmp_path / name)


def test_a_file_cut_anywhere(tmp_path):
    path = save(tmp_path, dense([4, 3, 2]))
    for size in reversed(range(path.stat().st_size)):
        os.truncate(path, size)
        with pytest.raises(vb.ConversionError, match="truncated"):
            vb.Model(path)


def test_damaged_files_run_or_are_refused(tmp_path):
    chance, path, refusals = random.Random(0), tmp_path / "damaged.onnx", []
    for seed in range(20):
        graph = RandomGraph(seed, "float32")
        for _ in range(50):
            damaged = bytearray(graph.model.SerializeToString())
            damaged[chance.randrange(len(damaged))] = chance.choice([0, 1, 2, 3, 127, 255])
            path.write_bytes(damaged)
            try:
                vb.Model(path)(graph.input(3))
            except vb.ConversionError as refusal:
                refusals.append(str(refusal))
    assert 100 < len(refusals) < 1000
    assert all(refusal.startswith(str(path)) for refusal in refusals)


@pytest.fixture
def external(tmp_path):
    """A model in a folder of its own, with its weights in a second file there."""
    (tmp_path / "m").mkdir()
    path = tmp_path / "m" / "net.onnx"
    onnx.save(
        dense([4, 2]), path, save_as_external_data=True, location="net.data", size_threshold=0
    )
    return path


def test_external_weights_are_found_from_another_folder(external, tmp_path, monkeypatch):
    x = numbers(3, 4)  # onnxruntime 6696
    expected = vb.Model(save(tmp_path, dense([4, 2])))(x)
    for folder, path in [(tmp_path, "m/net.onnx"), (external.parent, "net.onnx")]:
        monkeypatch.chdir(folder)
        assert_array_equal(vb.Model(path)(x), expected)


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("location", "../net.data", "within the model's folder"),
        ("location", "{outside}", "within the model's folder"),
        ("location", "link", "within the model's folder"),
        ("location", "absent", 'cannot read the weight file "absent"'),
        ("offset", "9", "32 bytes at offset 9"),
        ("offset", "-1", "a number of bytes as offset"),
        ("length", "4", "another length"),
    ],
)
def test_bad_external_weights(external, tmp_path, key, value, message):
    outside = tmp_path / "net.data"
    outside.write_bytes(external.with_name("net.data").read_bytes())
    external.with_name("link").symlink_to(outside)
    model = onnx.load(external, load_external_data=False)
    weight = model.graph.initializer[0]
    assert weight.data_location == TensorProto.EXTERNAL
    next(e for e in weight.external_data if e.key == key).value = value.format(outside=outside)
    with pytest.raises(vb.ConversionError, match=message):
        vb.Model(save(external.parent, model))
