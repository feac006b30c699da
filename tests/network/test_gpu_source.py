"""The source of the GPU's kernels, with no GPU: NVRTC compiles it, and emulated blocks run it."""

import numpy as np
import pytest

import hooks
import viewbridge as vb
from gpu_cases import FAULTS, HARD_CASES, TILES, random_case
from gpu_kernels import Kernel, Tile, emulate
from onnx_files import dense, load, numbers, save


def differing(kernels, folder):
    faults = emulate(list(kernels.values()), folder)
    pairs = zip(kernels.items(), faults, strict=True)
    return [
        name for (name, kernel), fault in pairs if fault or not kernel.has_the_bits_of_the_cpu()
    ]


def test_random_graphs_have_the_bits_of_the_cpu(tmp_path, request):
    is_thorough = request.config.getoption("hypothesis_profile") == "thorough"
    kernels = {}
    for seed in range(150 if is_thorough else 36):
        path, inputs, layout = random_case(tmp_path, seed, rows=21)
        kernels[seed] = Kernel(vb.Model(path), inputs, TILES[seed % len(TILES)], layout)
    assert differing(kernels, tmp_path) == []


def test_hard_cases_have_the_bits_of_the_cpu(tmp_path):
    kernels = {}
    for number, (name, make) in enumerate(HARD_CASES.items()):
        model, inputs = make()
        tile = TILES[number % len(TILES)]
        kernels[name] = Kernel(vb.Model(save(tmp_path, model)), inputs, tile)
    assert differing(kernels, tmp_path) == []


def test_the_tile_changes_no_bit(tmp_path):
    model, x = vb.Model(save(tmp_path, dense([13, 70, 301, 5], "Tanh"))), numbers(67, 13)
    assert differing({tile: Kernel(model, (x,), tile) for tile in TILES}, tmp_path) == []


def test_a_kernel_reports_what_the_cpu_refuses(tmp_path):
    kernels = []
    for text, good, bad, dtype, _ in FAULTS:
        x = np.array(good)
        kernels.append(Kernel(load(tmp_path, text), (x,), like=lambda y, t=dtype: y.astype(t)))
        x[...] = bad
    assert emulate(kernels, tmp_path) == [1, 2, 2, -1]


@pytest.mark.parametrize("rows", [1536, 21_600])
def test_a_network_that_fits_is_one_launch_with_no_scratch(tmp_path, rows):
    model = vb.Model(save(tmp_path, dense([61, 128, 128, 148])))
    kernel = Kernel(model, (np.zeros((rows, 61)),))
    assert (kernel.parts, kernel.scratch_bytes) == ([1], 0)


def test_new_weights_and_strides_need_no_new_source(tmp_path):
    graph, x = dense([9, 40, 3]), numbers(50, 12)
    first = Kernel(vb.Model(save(tmp_path, graph)), (x[:, :9],))
    graph.graph.initializer[0].raw_data = numbers(40, 9, seed=5).tobytes()
    second = Kernel(vb.Model(save(tmp_path, graph)), (x[:, 3:].copy(),))
    assert first.source == second.source
    assert first.constants != second.constants


def test_the_steps_of_a_recurrent_layer_share_their_source(tmp_path):
    def stages(steps):
        model, inputs = HARD_CASES["recurrent"](steps)
        return Kernel(vb.Model(save(tmp_path, model)), inputs, Tile(4)).source.count("void stage")

    assert stages(40) <= stages(8) + 2


@pytest.mark.parametrize(
    ("name", "tile", "architecture"),
    [
        ("functions in float32", Tile(4), "sm_90"),
        ("integers", Tile(1, is_split=True), "sm_90"),
        ("recurrent", Tile(16, shared_bytes=30_000), "sm_80"),
        ("groups", Tile(8), "sm_75"),
    ],
)
def test_nvrtc_compiles_it(tmp_path, monkeypatch, name, tile, architecture):
    monkeypatch.setenv("VIEWBRIDGE_CACHE_DIR", "")
    model, inputs = HARD_CASES[name]()
    kernel = Kernel(vb.Model(save(tmp_path, model)), inputs, tile)
    assert hooks.compile_network(kernel.source, architecture).startswith(b"\x7fELF")
