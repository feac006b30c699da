"""A tangent and an adjoint are models. test_derivatives_as_pytorch.py has their exact values."""

import gc
import hashlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import viewbridge as vb
from call_site import HostError, HostModel
from derivative_checks import assert_matches_differences, assert_transposes, like
from onnx_files import as_tuple, dense, load, numbers, save, with_each_instruction_set
from random_graphs import RandomGraph

STORED = Path(__file__).with_name("stored_derivative_bits.txt")
SEEDS = range(150)
STEP = """(double[N, 3] x, double dt, double[3] scale, int64[N, 3] count, bool[N, 3] keep)
    => (double[N, 3] y, int64[N, 1] best) {
    real = Cast<to = 11>(count)  a = Mul(x, dt)  b = Mul(a, scale)  c = Sin(b)  d = Mul(c, real)
    y = Where(keep, d, x)  best = ArgMax<axis = 1>(y) }"""


def doubles(*shape, seed=0):
    return numbers(*shape, dtype="float64", seed=seed)


def step_inputs(rows):
    count = np.arange(rows * 3).reshape(rows, 3) % 5
    return doubles(rows, 3), 0.7, doubles(3, seed=1), count, count != 2


def bits(results):
    return [np.ascontiguousarray(result).tobytes() for result in as_tuple(results)]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_graph_has_the_right_first_and_second_derivatives(tmp_path, seed):
    graph = RandomGraph(seed, "float64")
    model, x = vb.Model(save(tmp_path, graph.model)), graph.input(3)
    nested = [(model.tangent(), (x, *like(x, 1))), (model.adjoint(), (x, *like(model(x), 1)))]
    for one, inputs in (model, (x,)), *nested:
        assert_transposes(one, *inputs)
        assert_matches_differences(one, *inputs)


@pytest.mark.parametrize("seed", SEEDS[:40])
def test_the_batch_and_the_instruction_set_change_no_bit(tmp_path, seed):
    graph = RandomGraph(seed, "float32")
    models, x = with_each_instruction_set(save(tmp_path, graph.model)), graph.input(41)
    for derive, seeds in (vb.Model.tangent, like(x, 1)), (vb.Model.adjoint, like(models[0](x), 1)):
        expected = as_tuple(derive(models[-1])(x, *seeds))
        for derived in map(derive, models):
            for rows in [7], [40, 0, 9], range(40, -1, -1):
                given = zip((x, *seeds), derived.inputs, strict=True)
                found = derived(*(array.take(rows, edge.row_axis) for array, edge in given))
                wanted = zip(expected, derived.outputs, strict=True)
                assert bits(found) == bits(tuple(y.take(rows, e.row_axis) for y, e in wanted))


def digest_of_derivatives(folder, seed):
    graph = RandomGraph(seed, "float64" if seed % 3 == 0 else "float32")
    model, x = vb.Model(save(folder, graph.model)), graph.input(5)
    results = bits(model.tangent()(x, *like(x, 1))) + bits(model.adjoint()(x, *like(model(x), 1)))
    return hashlib.sha256(b"".join(results)).hexdigest()[:16]


def test_the_bits_are_those_of_earlier_releases(tmp_path):
    assert [digest_of_derivatives(tmp_path, seed) for seed in SEEDS] == STORED.read_text().split()


def test_only_real_inputs_and_outputs_have_derivatives(tmp_path):
    model = load(tmp_path, STEP)
    own = ["x", "dt", "scale", "count", "keep"]

    def names(derived):
        return [edge.name for edge in derived.inputs], [edge.name for edge in derived.outputs]

    assert names(model.tangent()) == ([*own, "d_x", "d_dt", "d_scale"], ["d_y"])
    assert names(model.adjoint()) == ([*own, "grad_y"], ["grad_x", "grad_dt", "grad_scale"])
    assert names(model.adjoint().adjoint())[0][6:] == [
        f"grad2_grad_{name}" for name in ("x", "dt", "scale")
    ]
    assert [edge[2:] for edge in model.adjoint().outputs] == [
        ((None, 3), 0),
        ((), None),
        ((3,), None),
    ]
    assert repr(model.adjoint().tangent()) == f"{model!r}.adjoint().tangent()"


@pytest.mark.parametrize("rows", [0, 1, 5, 2500])
def test_the_gradient_of_a_shared_input_is_the_sum_over_the_rows(tmp_path, rows):
    model, inputs, dy = load(tmp_path, STEP), step_inputs(rows), doubles(rows, 3, seed=2)
    x, dt, scale, count, keep = inputs
    inner = np.where(keep, dy * count * np.cos(x * dt * scale), 0)
    expected = np.where(keep, inner * dt * scale, dy), (inner * x * scale).sum()
    expected += ((inner * x * dt).sum(0),)
    for found, wanted in zip(model.adjoint()(*inputs, dy), expected, strict=True):
        assert_allclose(found, wanted, rtol=1e-12, atol=1e-15)
    assert_transposes(model.adjoint(), *inputs, dy)
    assert_matches_differences(model.adjoint(), *inputs, dy)


def test_a_large_shared_input_is_summed_in_blocks_even_in_place(tmp_path):
    text = """(double[N] x, int64[N] i, double[50000] table) => (double[N] y) {
        looked_up = Gather(table, i)  y = Mul(x, looked_up) }"""
    x, i, table = doubles(200), np.arange(200) ** 2 % 97, doubles(50_000, seed=1)
    memory, by_table = doubles(201, seed=2), np.zeros(50_000)
    dy = memory[:-1].copy()
    load(tmp_path, text).adjoint()(x, i, table, memory[:-1], out=(memory[1:], by_table))
    assert_array_equal(memory[1:], dy * table[i])
    assert_allclose(by_table, np.bincount(i, dy * x, 50_000), rtol=0, atol=1e-14)


def test_a_derivative_passes_through_a_change_of_precision(tmp_path):
    text = "(double[N] x) => (float[N] y) { f = Cast<to = 1>(x)  y = Mul(f, f) }"
    model, x = load(tmp_path, text), np.array([0.5, 3])
    assert_array_equal(model.tangent()(x, 1.0), np.float32([1, 6]), strict=True)
    assert_array_equal(model.adjoint()(x, 1.0), 2 * x, strict=True)


def test_an_unused_input_has_a_gradient_of_zero(tmp_path):
    model = load(tmp_path, "(double[N] x, double[N] u, double dt) => (double[N] y) { y = Exp(x) }")
    _, by_row, shared = model.adjoint()(doubles(4), doubles(4), 1.0, 1.0)
    assert (by_row.tolist(), shared) == ([0] * 4, 0)


def test_a_bad_array_for_a_sum_is_refused_before_anything_is_written(tmp_path):
    adjoint, gradient = load(tmp_path, STEP).adjoint(), np.zeros((5, 3))
    with pytest.raises(vb.ConversionError, match=r'output 3 \("grad_scale"\): .*\(3,\), got \(4,'):
        adjoint(*step_inputs(5), doubles(5, 3), out=(gradient, None, np.zeros(4)))
    with pytest.raises(vb.ConversionError, match="an array of its own"):
        adjoint(*step_inputs(5), doubles(5, 3), out=(gradient, None, gradient[0]))
    assert not gradient.any()


def test_a_gradient_may_replace_its_weight(tmp_path):
    adjoint = vb.Model(save(tmp_path, dense([6, 20, 6], "Tanh"))).adjoint()
    x, state = numbers(70, 6), numbers(70, 6, seed=1)
    expected = adjoint(x, state)
    assert_array_equal(adjoint(x, state, out=state), expected)


@pytest.mark.parametrize("shape", [(4, 3), (9, 8), (1, 60)])
@pytest.mark.parametrize("axis", [0, 1], ids=["coupled rows", "free levels"])
def test_free_extents_and_coupled_rows_have_derivatives(tmp_path, axis, shape):
    text = f"(double[N, L] x) => (double[N, 8] y) {{ y = Softmax<axis = {axis}>(x) }}"
    model, x = load(tmp_path, text), doubles(*shape)
    assert_transposes(model, x)
    assert_matches_differences(model, x)
    for derived in model.tangent(), model.adjoint():
        for wrong in (shape[0], 2), (7, shape[1]):
            with pytest.raises(vb.ConversionError, match=r"input 2 .*: expected the shape"):
                derived(x, doubles(*wrong))


@pytest.mark.parametrize(("extent", "count"), [(1, 3), (5, 9), (300, 1), (300, 64), (700, 2001)])
@pytest.mark.parametrize("is_constant", [False, True])
def test_the_adjoint_of_a_gather_adds_up_repeated_indices(tmp_path, extent, count, is_constant):
    indices = (doubles(count, 2, seed=3) ** 3 * extent).astype("int64")
    given = "" if is_constant else f", int64[{count}, 2] i"
    text = f"(double[N, {extent}, 3] x{given}) => (double[N, {count}, 2, 3] y)"
    weights, inputs = ({"i": indices}, ()) if is_constant else ({}, (indices,))
    model = load(tmp_path, text + "{ y = Gather<axis = 1>(x, i) }", **weights)
    x, dy, expected = doubles(4, extent, 3), doubles(4, count, 2, 3), np.zeros((4, extent, 3))
    np.add.at(expected, (slice(None), indices), dy)
    assert_allclose(model.adjoint()(x, *inputs, dy), expected, rtol=0, atol=1e-12)
    assert_transposes(model.adjoint(), x, *inputs, dy)
    if not is_constant:
        with pytest.raises(vb.ConversionError, match="indices within the axes"):
            model.adjoint()(x, indices + 2 * extent, dy)


def test_a_long_sequence_costs_in_proportion_to_its_length(tmp_path):
    text = (
        "(double[4000, N, 16] x) => (double[4000, 1, N, 2] y) { y = RNN<hidden_size=2>(x, w, r) }"
    )
    model = load(tmp_path, text, w=doubles(1, 2, 16), r=doubles(1, 2, 2) / 2)
    assert_transposes(model, doubles(4000, 1, 16))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "(float[N, 3] x) => (int64[N, 1] y) { y = ArgMax<axis = 1>(x) }",
            "ArgMax, which has none",
        ),
        (
            "(float[N] x, float[N] z) => (float[N] y) { a = Greater(x, z)  y = Cast<to = 1>(a) }",
            "what follows from Greater",
        ),
        ("(int64[N] x) => (float[N] y) { y = Cast<to = 1>(x) }", "expected a real input"),
        ("(float[3] x) => (int64[1] y) { y = Shape(x) }", "expected a real output"),
    ],
)
@pytest.mark.parametrize("kind", ["tangent", "adjoint"])
def test_a_model_with_no_derivative_is_refused_by_name(tmp_path, text, message, kind):
    with pytest.raises(vb.ConversionError, match=rf"model.onnx.{kind}\(\): .*{message}"):
        getattr(load(tmp_path, text), kind)()


def test_a_python_function_has_no_derivative():
    with pytest.raises(HostError, match=r"math.sin.adjoint\(\): expected an ONNX file.*Export"):
        HostModel(b"math:sin").adjoint()


def test_derivatives_nest_up_to_a_limit(tmp_path):
    model = load(tmp_path, "(double[N] x) => (double[N] y) { y = Sin(x) }")
    x = doubles(3)
    inputs = [x]
    for order in range(1, 7):
        model = model.tangent()
        inputs += [1.0] + [0.0] * (len(inputs) - 1)
        assert_allclose(model(*inputs), np.sin(x + order * np.pi / 2), rtol=1e-12)
    with pytest.raises(vb.ConversionError, match="at most 6 nested derivatives"):
        model.adjoint()


def test_a_derivative_is_made_once_and_needs_neither_its_model_nor_the_file(tmp_path):
    path = save(tmp_path, dense([4, 9, 2], "Tanh", "float64"))
    model = vb.Model(path)
    path.unlink()
    adjoint = model.adjoint()
    assert adjoint is model.adjoint()
    del model
    gc.collect()
    assert_transposes(adjoint, doubles(5, 4), doubles(5, 2))


def test_threads_derive_and_run_at_once(tmp_path):
    inputs = *step_inputs(3000), doubles(3000, 3)
    expected = bits(load(tmp_path, STEP).adjoint()(*inputs))
    model = vb.Model(tmp_path / "model.onnx", threads=2)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda _: bits(model.adjoint()(*inputs)), range(8))) == [expected] * 8
