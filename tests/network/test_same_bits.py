"""A row's bits depend only on that row and the file."""

import hashlib
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import viewbridge as vb
from onnx_files import dense, numbers, parse, reference, save, with_each_instruction_set
from random_graphs import RandomGraph

STORED = Path(__file__).with_name("stored_bits.txt")
GRAPHS = [(seed, "float64" if seed % 3 == 0 else "float32") for seed in range(150)]


def bits(results):
    return [np.ascontiguousarray(result).tobytes() for result in results]


def with_hard_values(x):
    x = x.copy()
    hard = [np.nan, -np.nan, np.inf, -np.inf, -0.0, np.finfo(x.dtype).smallest_subnormal, 1e30]
    x.flat[:: x.size // len(hard) + 1] = hard[: len(x.flat[:: x.size // len(hard) + 1])]
    return x


@pytest.mark.parametrize(("seed", "dtype"), GRAPHS)
def test_a_random_graph_agrees_with_the_reference(tmp_path, seed, dtype):
    graph = RandomGraph(seed, dtype)
    model, x = vb.Model(save(tmp_path, graph.model)), graph.input(5)
    assert [output.row_axis for output in model.outputs] == graph.row_axes
    # The reference works out Erf and some constants in float32.
    tolerance = 1e-4 if dtype == "float32" else 1e-6
    for found, expected in zip(model(x), reference(graph.model, x), strict=True):
        assert found.shape == expected.shape
        assert_allclose(found, expected, rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize(("seed", "dtype"), GRAPHS)
def test_the_batch_the_layout_and_the_instruction_set_change_no_bit(tmp_path, seed, dtype):
    graph = RandomGraph(seed, dtype)
    models = with_each_instruction_set(save(tmp_path, graph.model))
    x, axis = with_hard_values(graph.input(41)), graph.shape.index(-1)
    expected = models[-1](x)
    for model in models:
        for rows in [7], [3, 3], [40, 0, 9], range(13), range(40, -1, -1):
            wanted = [y.take(rows, a) for y, a in zip(expected, graph.row_axes, strict=True)]
            assert bits(model(x.take(rows, axis))) == bits(wanted)
    for layout in np.asfortranarray, lambda array: np.repeat(array, 2, -1)[..., ::-2]:
        given, outputs = layout(x.astype("d")), tuple(layout(y.astype("d")) for y in expected)
        given[...] = x
        for output in outputs:
            output[...] = 0
        assert bits(y.astype(dtype) for y in models[-1](given, out=outputs)) == bits(expected)


@pytest.mark.parametrize("seed", range(40))
def test_arithmetic_on_reshuffled_operands_has_numpys_bits(tmp_path, seed):
    random, dtype = np.random.default_rng(seed), ["float32", "float64"][seed % 2]
    x = with_hard_values(numbers(41, 8, 12, dtype=dtype, seed=seed))
    shapes = {"one": (), "across": (12,), "down": (8, 1)}
    weights = {name: numbers(*shape, dtype=dtype, seed=len(name)) for name, shape in shapes.items()}
    turned = x.reshape(-1, 12, 8).transpose(0, 2, 1)
    values = weights | {"x": x, "turned": turned}
    lines = ["other = Reshape(x, shape)", "turned = Transpose<perm = [0, 2, 1]>(other)"]
    functions = {"Add": np.add, "Sub": np.subtract, "Mul": np.multiply, "Neg": np.negative}

    def expression(depth):
        if depth == 0:
            return random.choice([*weights, "x", "turned", "turned"])
        name = random.choice(list(functions))
        operands = [expression(random.integers(depth)) for _ in range(functions[name].nin - 1)]
        operands.insert(random.integers(len(operands) + 1), expression(depth - 1))
        result = f"v{len(lines)}"
        lines.append(f"{result} = {name}({', '.join(operands)})")
        values[result] = functions[name](*(values[operand] for operand in operands))
        return result

    with np.errstate(all="ignore"):
        last = expression(4)
        expected = values[last] - turned
    kind = "double" if seed % 2 else "float"
    body = " ".join([*lines, f"y = Sub({last}, turned)"])
    text = f"({kind}[N, 8, 12] x) => ({kind}[N, 8, 12] y) {{ {body} }}"
    for model in with_each_instruction_set(
        save(tmp_path, parse(text, shape=[-1, 12, 8], **weights))
    ):
        assert bits([model(x)]) == bits([np.where(np.isnan(expected), np.nan, expected)])


def test_threads_change_no_bit(tmp_path):
    path, x = save(tmp_path, dense([10, 133, 133, 8], "Tanh")), numbers(1003, 10)
    expected = vb.Model(path)(x).tobytes()
    for threads in 2, 3, 16:
        assert vb.Model(path, threads=threads)(x).tobytes() == expected


def test_a_row_alone_and_doubled(tmp_path):
    x = numbers(1, 61)  # onnxruntime 7642 and 5667
    models = with_each_instruction_set(save(tmp_path, dense([61, 128, 128, 148])))
    results = [model(x.repeat(count, 0)) for model in models for count in (1, 2, 33)]
    assert len({row.tobytes() for result in results for row in result}) == 1


def digests(folder):
    for seed, dtype in GRAPHS:
        graph = RandomGraph(seed, dtype)
        results = vb.Model(save(folder, graph.model))(with_hard_values(graph.input(41)))
        yield f"{seed} {hashlib.sha256(b''.join(bits(results))).hexdigest()[:16]}"


def test_the_bits_are_those_of_earlier_releases(tmp_path):
    """A difference breaks the promise of docs/same-bits.md. Do not just store new digests."""
    assert list(digests(tmp_path)) == STORED.read_text().splitlines()
