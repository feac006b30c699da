"""Derivatives have the bits of the CPU in emulated kernels, and on a GPU."""

import numpy as np

import viewbridge as vb
from derivative_checks import like
from gpu_cases import TILES
from gpu_kernels import Kernel
from onnx_files import load, numbers, save
from project import needs_cuda
from random_graphs import RandomGraph
from test_derivatives import STEP, step_inputs
from test_gpu_bits import differing as differing_on_a_gpu
from test_gpu_source import differing as differing_when_emulated


def random_cases(folder, seeds, rows):
    def own(name):
        (folder / name).mkdir()
        return folder / name

    cases = {}
    for seed in seeds:
        graph = RandomGraph(seed, "float64" if seed % 3 == 0 else "float32")
        model, x = vb.Model(save(own(f"seed{seed}"), graph.model)), graph.input(rows)
        cases["tangent", seed] = model.tangent(), (x, *like(x, 1))
        cases["adjoint", seed] = model.adjoint(), (x, *like(model(x), 1))
    for extent in 9, 300:  # the second is sorted
        text = f"""(float[N, {extent}] x, int64[N, 7] i) => (float[N, 7] y) {{
            y = GatherElements<axis = 1>(x, i) }}"""
        indices = (numbers(rows, 7) * 9).astype("int64")
        inputs = numbers(rows, extent), indices, numbers(rows, 7)
        cases["lookup", extent] = load(own(f"lookup{extent}"), text).adjoint(), inputs
    return cases


def test_emulated_kernels(tmp_path, request):
    is_thorough = request.config.getoption("hypothesis_profile") == "thorough"
    cases = random_cases(tmp_path, range(150 if is_thorough else 5), rows=13)
    kernels = {
        name: Kernel(*case, TILES[number % len(TILES)])
        for number, (name, case) in enumerate(cases.items())
    }
    assert differing_when_emulated(kernels, tmp_path) == []


@needs_cuda
def test_on_a_gpu(tmp_path):
    cases = random_cases(tmp_path, range(30), rows=141)
    for rows in 0, 1, 2501:
        weights = numbers(rows, 3, dtype="float64")
        cases["shared", rows] = load(tmp_path, STEP).adjoint(), (*step_inputs(rows), weights)
    text = "(double[N, 1] x, double[9000] w) => (double[N] y) { m = Mul(x, w)  y = MatMul(m, w) }"
    inputs = (numbers(*shape, dtype=np.float64) for shape in ((1000, 1), (9000,), (1000,)))
    cases["blocks"] = load(tmp_path, text).adjoint(), tuple(inputs)
    assert differing_on_a_gpu(cases) == []
