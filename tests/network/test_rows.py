"""Which models run row by row, and that the others run whole."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import viewbridge as vb
from onnx_files import dense, load, numbers, parse, reference, save

CONSTANTS = {
    "zero": [0],
    "one": [1],
    "two": [2],
    "five": [5],
    "end": [2**63 - 1],
    "back": [-1],
    "first": 0,
    "step": 1,
    "by_3": [-1, 3],
    "by_6": [-1, 6],
    "w": numbers(3, 3),
    "columns": [[1], [4]],
}
ROWS = "shape = Shape(x)  n = Slice(shape, zero, one)  count = Squeeze(n) "
# The input is [N, 6]. With each, the output's row axis.
MODELS = {
    "transposed": ("t = Transpose(x)  y = Softmax<axis = 0>(t)", 1),
    "merged": ("m = Reshape(x, by_3)  p = MatMul(m, w)  y = Reshape(p, by_6)", 0),
    "flattened": ("f = Reshape(x, back)  e = Exp(f)  s = Shape(x)  y = Reshape(e, s)", 0),
    "joined to zeros": ("s = Shape(x)  z = ConstantOfShape(s)  y = Concat<axis = 1>(x, z)", 0),
    "sliced to the end": ("y = Slice(x, zero, end, zero)", 0),
    "assigned to": (
        "t = Transpose(x) u = Slice(t, zero, two) v = ScatterND(t, columns, u) y = Transpose(v)",
        0,
    ),
    "stacked": ("u = Unsqueeze(x, zero)  y = Concat<axis = 0>(u, u)", 1),
    "centred": ("m = ReduceMean(x, zero)  y = Sub(x, m)", None),
    "summed along the rows": ("y = CumSum(x, first)", None),
    "paired": ("t = Transpose(x)  y = MatMul(x, t)", None),
    "mirrored": ("start = Neg(end)  y = Slice(x, back, start, zero, back)", None),
    "the first five": ("y = Slice(x, zero, five, zero)", None),
    "twice as many": ("y = Concat<axis = 0>(x, x)", None),
    "left merged": ("y = Reshape(x, by_3)", None),
    "scrambled": ("s = Shape(x)  t = Transpose(x)  y = Reshape(t, s)", None),
    "divided by their number": (ROWS + "f = CastLike(n, x)  y = Div(x, f)", None),
    "changed past five": (
        ROWS + "many = Greater(n, five)  m = Neg(x)  y = Where(many, m, x)",
        None,
    ),
    "numbered": (
        ROWS
        + "r = Range(first, count, step) c = CastLike(r, x) u = Unsqueeze(c, one) y = Add(x, u)",
        None,
    ),
}


@pytest.mark.parametrize(("body", "row_axis"), MODELS.values(), ids=MODELS)
def test_the_row_axis_is_followed_or_the_model_runs_whole(tmp_path, body, row_axis):
    proto = parse(f"(float[N, 6] x) => (float[] y) {{ {body} }}", **CONSTANTS)
    model = vb.Model(save(tmp_path, proto))
    assert model.outputs[0].row_axis == row_axis
    for rows in 1, 2, 7, 40:
        x = numbers(rows, 6)
        assert_allclose(model(x), reference(proto, x)[0], atol=1e-5, strict=True)


@pytest.mark.parametrize("batch", [1, 2, 4])
def test_a_fixed_batch_runs_on_any_number_of_rows(tmp_path, batch):
    model = vb.Model(save(tmp_path, dense([4, 2], rows=batch)))  # pytorch 157621
    for rows in 0, 1, 7:
        x = numbers(rows, 4)
        assert_allclose(model(x), reference(dense([4, 2]), x)[0], atol=1e-6, strict=True)


@pytest.mark.parametrize("batch", [1, 4])
def test_a_fixed_batch_with_its_size_in_a_reshape(tmp_path, batch):
    text = f"""(float[{batch}, 6] x, float[1] s) => (float[] y) {{
        m = Reshape(x, split)  p = MatMul(m, w)  q = Reshape(p, joined)  y = Mul(q, s) }}"""
    model = load(tmp_path, text, split=[2 * batch, 3], joined=[batch, 6], w=CONSTANTS["w"])
    x = numbers(9, 6)
    expected = (x.reshape(18, 3) @ CONSTANTS["w"]).reshape(9, 6) * 2
    assert_allclose(model(x, np.array([2.0])), expected, atol=1e-6)


@pytest.mark.parametrize("batch", [1, 4])
def test_a_fixed_batch_with_an_assignment_to_a_column(tmp_path, batch):
    text = f"""(float[{batch}, 6] x) => (float[] y) {{
        g = Gather<axis = 1>(x, one)  y = ScatterElements<axis = 1>(x, places, g) }}"""
    model, x = load(tmp_path, text, one=[1], places=[[4]] * batch), numbers(9, 6)
    assert_allclose(model(x), x[:, [0, 1, 2, 3, 1, 5]])


@pytest.mark.parametrize("batch", [1, 4])
def test_a_fixed_batch_of_coupled_rows_takes_only_that_batch(tmp_path, batch):
    model = load(tmp_path, f"(float[{batch}, 6] x) => (float[] y) {{ y = Softmax<axis = 0>(x) }}")
    assert_allclose(model(numbers(batch, 6)).sum(0), 1, atol=1e-6)
    with pytest.raises(
        vb.ConversionError, match=rf"expected the shape \({batch}, 6\), got \(7, 6\)"
    ):
        model(numbers(7, 6))


FLAT = "f = Reshape(x, back) "
# The input is [1, 6].
COUPLED_IN_A_BATCH_OF_ONE = {
    "less the first row": "g = Gather(x, first)  y = Sub(x, g)",
    "less a slice": "g = Slice(x, zero, one, zero)  y = Sub(x, g)",
    "the last row": "y = Slice(x, back, end, zero)",
    "mirrored": "start = Neg(end)  y = Slice(x, back, start, zero, back)",
    "differences": "a = Slice(x, one, end, zero) b = Slice(x, zero, back, zero) d = Sub(a, b) "
    "y = Concat<axis = 0>(x, d)",
    "a running mean": "u = Transpose(x)  v = Unsqueeze(u, zero) "
    "p = AveragePool<kernel_shape = [3], pads = [1, 1]>(v)  y = Reshape(p, by_6)",
    "over its norm": FLAT + "n = ReduceL2(f)  y = Div(x, n)",
    "over its square": FLAT + "n = MatMul(f, f)  y = Div(x, n)",
    "a softmax of all": FLAT + "s = Softmax(f)  y = Reshape(s, by_6)",
    "centred when merged": "m = Reshape(x, by_3)  c = ReduceMean(m, zero)  d = Sub(m, c) "
    "y = Reshape(d, by_6)",
    "centred when split again": "m = Reshape(x, by_3)  p = MatMul(m, w)  q = Reshape(p, by_6) "
    "y = Softmax<axis = 0>(q)",
    "a covariance": "m = Reshape(x, by_3)  t = Transpose(m)  c = MatMul(t, m)  p = MatMul(m, c) "
    "y = Reshape(p, by_6)",
}
INDEPENDENT_IN_A_BATCH_OF_ONE = {
    "sliced to the end": "y = Slice(x, zero, end, zero)",
    "sliced with its extent": "s = Concat<axis = 0>(zero, one)  e = Concat<axis = 0>(one, five) "
    "y = Slice(x, s, e)",
    "a softmax when merged": "m = Reshape(x, by_3)  s = Softmax(m)  y = Reshape(s, by_6)",
    "a flat layer": FLAT + "big = Tile(w, twice)  p = MatMul(f, big)  y = Unsqueeze(p, zero)",
    "squeezed": "s = Squeeze(x, zero)  p = Softmax(s)  y = Unsqueeze(p, zero)",
    "written for one sample": "g = Gather(x, first)  p = Softmax(g)  y = Unsqueeze(p, zero)",
    "the only layer's state": "u = Unsqueeze(x, zero)  g = Gather(u, first)  y = Add(x, g)",
    "joined and split": "n = Neg(x)  c = Concat<axis = 0>(x, n)  e = Exp(c) "
    "a, b = Split<num_outputs = 2>(e)  y = Sub(a, b)",
}


def with_a_batch_of_one(body):
    return parse(f"(float[1, 6] x) => (float[] y) {{ {body} }}", **CONSTANTS, twice=[2, 2])


@pytest.mark.parametrize("name", COUPLED_IN_A_BATCH_OF_ONE)
def test_a_batch_of_one_that_would_combine_rows_takes_no_more(tmp_path, name):
    proto = with_a_batch_of_one(COUPLED_IN_A_BATCH_OF_ONE[name])
    model, x = vb.Model(save(tmp_path, proto)), numbers(7, 6)
    assert_allclose(model(x[:1]), reference(proto, x[:1])[0], atol=1e-5, strict=True)
    with pytest.raises(vb.ConversionError, match=r"expected the shape \(1, 6\), got \(7, 6\)"):
        model(x)


@pytest.mark.parametrize("name", INDEPENDENT_IN_A_BATCH_OF_ONE)
def test_any_other_batch_of_one_runs_for_each_row(tmp_path, name):
    proto, x = with_a_batch_of_one(INDEPENDENT_IN_A_BATCH_OF_ONE[name]), numbers(7, 6)
    expected = np.concatenate([reference(proto, row[None])[0] for row in x])
    assert_allclose(vb.Model(save(tmp_path, proto))(x), expected, atol=1e-5, strict=True)


@pytest.mark.parametrize("batch", ["N", 1])
def test_a_gru_with_the_first_state_of_one_row(tmp_path, batch):
    text = f"""(float[4, {batch}, 3] x) => (float[] y, float[] h) {{
        y, h = GRU<hidden_size = 8>(x, w, r, "", "", h0) }}"""  # onnxruntime 19270
    weights = {"w": numbers(1, 24, 3), "r": numbers(1, 24, 8), "h0": numbers(1, 1, 8)}
    x = numbers(4, 5, 3)
    y, h = load(tmp_path, text, **weights)(x)
    for row in range(5):
        expected = reference(parse(text, **weights), x[:, [row]])
        assert_allclose(y[:, :, [row]], expected[0], atol=1e-6, strict=True)
        assert_allclose(h[:, [row]], expected[1], atol=1e-6, strict=True)


def test_other_free_extents_change_from_call_to_call(tmp_path):
    proto = parse(
        "(double[N, 2, L] x) => (double[] y) { y = Conv(x, w) }", w=numbers(3, 2, 3, dtype="d")
    )
    model = vb.Model(save(tmp_path, proto))  # onnxruntime 11453: there is no float64 Conv
    assert model.outputs[0].row_axis == 0
    for levels in [*range(3, 25), 3]:
        x = numbers(5, 2, levels, dtype="d")
        assert_allclose(model(x), reference(proto, x)[0], atol=1e-14, strict=True)
    with pytest.raises(vb.ConversionError, match="Conv: expected an input at least as large"):
        model(numbers(5, 2, 2))


def test_rows_with_two_names_may_differ(tmp_path):
    model = load(tmp_path, "(float[A, 6] a, float[B, 6] b) => (float[] y) { y = Add(a, b) }")
    a = numbers(5, 6)
    assert_allclose(model(a, a), a + a)
    assert_allclose(model(a, a[:1]), a + a[:1])


@pytest.mark.parametrize(
    ("opset", "mean"), [(17, "ReduceMean<axes = [1]>(x)"), (18, "ReduceMean(x, one)")]
)
def test_axes_are_an_attribute_or_an_input(tmp_path, opset, mean):
    model = load(tmp_path, f"(float[N, 6] x) => (float[] y) {{ y = {mean} }}", opset, one=[1])
    x = numbers(5, 6)  # tensorflow-onnx 2141
    assert_allclose(model(x), x.mean(1, keepdims=True), atol=1e-6, strict=True)


def test_instance_normalization_written_as_batch_normalization(tmp_path):
    text = """(float[N, 2, 5] x) => (float[] y) {
        shape = Shape(x)  n = Shape<end = 1>(x)  folded = Reshape(x, merged)
        scales = Tile(scale, n)  biases = Tile(bias, n)
        b, m, v = BatchNormalization<training_mode = 1>(folded, scales, biases, biases, scales)
        y = Reshape(b, shape) }"""  # onnxscript 1262
    scale, bias = numbers(2), numbers(2, seed=1)
    model = load(tmp_path, text, merged=[1, -1, 5], scale=scale, bias=bias)
    x = numbers(7, 2, 5)
    standard = (x - x.mean(2, keepdims=True)) / np.sqrt(x.var(2, keepdims=True) + 1e-5)
    assert model.outputs[0].row_axis == 0
    assert_allclose(model(x), standard * scale[:, None] + bias[:, None], atol=1e-5)


def test_a_loop_and_a_reversal_as_keras_writes_them(tmp_path):
    text = """(float[N, 4, 3] x) => (float[] y) {
        t = Transpose<perm = [1, 0, 2]>(x)  n = Shape<end = 1>(x)  steps = Shape<end = 1>(t)
        lengths = Expand(steps, n)  r = ReverseSequence<batch_axis = 1, time_axis = 0>(t, lengths)
        size = Concat<axis = 0>(n, three)  h0 = ConstantOfShape(size)  go = Less(zero, four)
        last, h, all = Loop(forever, go, zero, h0) <body = step (
            int64 unused, bool going, int64 i, float[] old
        ) => (bool more, int64 next, float[] new, float[] kept) {
            slice = Gather(r, i)  p = MatMul(old, w)  s = Add(p, slice)  new = Tanh(s)
            kept = Identity(new)  next = Add(i, one)  more = Less(next, four) }>
        y = Transpose<perm = [1, 0, 2]>(all) }"""
    w = CONSTANTS["w"]
    model = load(tmp_path, text, zero=0, one=1, four=4, three=[3], forever=2**63 - 1, w=w)
    x, states = numbers(19, 4, 3), [np.zeros((19, 3))]
    for level in reversed(range(4)):
        states.append(np.tanh(states[-1] @ w + x[:, level]))
    assert model.outputs[0].row_axis == 0
    assert_allclose(model(x), np.stack(states[1:], 1), atol=1e-6)


def test_a_long_sum_keeps_its_accuracy(tmp_path):
    model = load(tmp_path, "(float[N] x) => (float y) { y = ReduceSum<keepdims = 0>(x) }")
    assert model(np.full(300_001, 0.1, "float32")) == pytest.approx(30_000.1, rel=2e-5)
