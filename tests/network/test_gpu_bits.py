"""On a GPU, every model has the bits that it has on the CPU."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

import viewbridge as vb
from exported_files import export_with, randoms
from gpu_cases import HARD_CASES, LAYOUTS, TILES, random_case
from gpu_kernels import Tile, forced
from onnx_files import as_tuple, dense, load, numbers, save
from project import HAS_CUDA, needs_cuda
from test_node_cases import all_cases, bind_shapes, has_our_types
from torch_models import KINDS, trained

if HAS_CUDA:
    import cupy as cp

pytestmark = needs_cuda


def on_gpu(value):
    """With the same strides."""
    if not isinstance(value, np.ndarray) or value.size == 0 or value.ndim == 0:
        return cp.asarray(value) if isinstance(value, np.ndarray) else value
    strides = np.abs(value.strides)
    memory = cp.empty(int(strides @ (np.array(value.shape) - 1)) + value.itemsize, "u1")
    array = cp.ndarray(value.shape, value.dtype, memory.data, tuple(strides.tolist()))
    array = array[tuple(slice(None, None, -1 if step < 0 else 1) for step in value.strides)]
    array[...] = cp.asarray(value)
    return array


def has_same_bits(model, inputs, like=np.copy):
    expected = [like(np.asarray(y)) for y in as_tuple(model(*inputs))]
    outputs = tuple(on_gpu(y) for y in expected)
    for output in outputs:
        output.fill(77)
    model(*map(on_gpu, inputs), out=outputs)
    return [y.get().tobytes() for y in outputs] == [y.tobytes() for y in expected]


def differing(cases):
    """Most of the time goes into compiling, which threads do side by side."""
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = pool.map(lambda case: has_same_bits(*case), cases.values())
        return [name for name, is_same in zip(cases, results, strict=True) if not is_same]


@pytest.mark.parametrize("which", range(len(TILES)))
def test_random_graphs(tmp_path, which):
    cases = {}
    for seed in range(which, 150, len(TILES)):
        path, inputs, layout = random_case(tmp_path, seed, rows=141)
        cases[seed] = vb.Model(path), inputs, layout
    with forced(TILES[which]):
        assert differing(cases) == []


@pytest.mark.parametrize("tile", [Tile(), Tile(16, 256), Tile(4, is_split=True)])
def test_hard_cases(tmp_path, tile):
    made = {name: make() for name, make in HARD_CASES.items()}
    cases = {name: (vb.Model(save(tmp_path, model)), x) for name, (model, x) in made.items()}
    with forced(tile):
        assert differing(cases) == []


def test_onnxs_cases_of_each_operator(tmp_path):
    cases = {}
    for case in filter(has_our_types, all_cases()):
        model, inputs = bind_shapes(case)
        try:
            cases[case.name] = vb.Model(save(tmp_path, model)), inputs
        except vb.ConversionError:
            continue
    assert len(cases) > 450
    assert differing(cases) == []


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=["float32", "float64"])
def test_each_kind_of_network(tmp_path, dtype):
    cases = {}
    for kind in KINDS:
        x = randoms(700, *kind.ROW, dtype=dtype)
        path = export_with("torchscript", trained(kind, dtype), (x[:3],), tmp_path / "model.onnx")
        cases[kind.__name__] = vb.Model(path), (x.numpy(),)
    assert differing(cases) == []


@pytest.mark.parametrize("operator", ["Tanh", "Sigmoid", "Log", "Erf", "Exp", "Softplus"])
def test_a_function_over_the_range_of_floats(tmp_path, operator):
    model = load(tmp_path, f"(float[N, 64] x) => (float[N, 64] y) {{ y = {operator}(x) }}")
    x = (np.arange(2**24, dtype="u4") * np.uint32(257)).view("f").reshape(-1, 64)
    assert has_same_bits(model, (x,))


def test_any_number_of_rows_in_any_layout(tmp_path):
    model = vb.Model(save(tmp_path, dense([61, 128, 128, 148])))
    cases = {
        (rows, which): (model, (layout(numbers(rows, 61)),), layout)
        for rows in (0, 1, 5, 1537, 21_601)
        for which, layout in enumerate(LAYOUTS)
    }
    assert differing(cases) == []


def test_rows_too_wide_for_shared_memory_go_in_batches(tmp_path):
    model = vb.Model(save(tmp_path, dense([3, 70_000, 2])))
    assert has_same_bits(model, (numbers(2100, 3),))
