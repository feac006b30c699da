"""Calls of an exported model on a GPU: streams, graphs, threads, and arguments in other places."""

import gc
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from numpy.testing import assert_array_equal

import viewbridge as vb
from call_site import HostError, HostModel, Out
from gpu_cases import FAULTS
from gpu_kernels import Tile, forced
from onnx_files import dense, load, numbers, parse, save
from project import HAS_CUDA, needs_cuda, run
from scenes import SLOW, CuPy
from spaces import holding, values_of

if HAS_CUDA:
    import cupy as cp

pytestmark = needs_cuda
X = numbers(300, 8)
# One launch, and several with scratch memory between them.
WAYS = pytest.mark.parametrize("tile", [Tile(), Tile(16, is_split=True)], ids=["fused", "split"])


@pytest.fixture
def path(tmp_path):
    return save(tmp_path, dense([8, 40, 8], "Tanh"))


@pytest.fixture
def expected(path):
    return vb.Model(path)(X)


@pytest.mark.parametrize(
    ("given", "read"),
    [
        (lambda x: cp.asarray(x), lambda y: y.get()),
        (lambda x: torch.from_numpy(x).cuda(), lambda y: y.cpu().numpy()),
        (lambda x: holding(x, vb.CudaSpace, vb.LayoutLeft), values_of),
        (lambda x: holding(x, vb.CudaUVMSpace), values_of),
    ],
    ids=["cupy", "torch", "View", "managed"],
)
def test_the_result_is_in_the_library_and_space_of_the_input(path, expected, given, read):
    x = given(X)
    y = vb.Model(path)(x)
    assert (type(y), vb.asview(y).space) == (type(x), vb.asview(x).space)
    assert_array_equal(read(y), expected)


@WAYS
@pytest.mark.parametrize("caller", ["python", "host"])
def test_a_call_follows_its_stream_and_waits_for_nothing(path, expected, caller, tile):
    model, host_model, cupy = vb.Model(path), HostModel(path), CuPy()
    source, x, y = cp.asarray(X), cp.zeros_like(X), cp.zeros_like(X)
    stream, unrelated = cp.cuda.Stream(non_blocking=True), cp.cuda.Stream(non_blocking=True)

    def step(cycles):
        with stream:
            x.fill(0)
            cupy.spin(cycles)
            x[...] = source
            model(x, out=y) if caller == "python" else host_model.on(stream, x, Out(y))

    cp.cuda.Device().synchronize()
    with forced(tile):
        step(1)
    with stream:
        y.fill(0)
    with unrelated:
        cupy.spin(20 * SLOW)
    step(3 * SLOW)
    assert not stream.done
    assert_array_equal(y.get(stream), expected)
    assert not unrelated.done
    unrelated.synchronize()


def test_a_call_with_no_instance_follows_every_stream(path, expected):
    model, cupy = HostModel(path), CuPy()
    source, x, y = cp.asarray(X), cp.zeros_like(X), cp.zeros_like(X)
    model(x, Out(y))
    cp.cuda.Device().synchronize()
    with cupy.side:
        cupy.spin(SLOW)
        x[...] = source
    model(x, Out(y))
    assert_array_equal(y.get(cp.cuda.Stream(non_blocking=True)), expected)


@WAYS
def test_even_a_first_call_can_be_captured_and_the_graph_outlives_the_model(path, expected, tile):
    x, graph = torch.zeros(X.shape, device="cuda"), torch.cuda.CUDAGraph()
    with forced(tile), torch.cuda.graph(graph):
        y = vb.Model(path)(x)
    gc.collect()
    vb.fence()
    other = vb.Model(save(path.parent, dense([8, 41, 8])))
    other(x)  # would get the memory of the weights
    x.copy_(torch.from_numpy(X))
    graph.replay()
    assert_array_equal(y.cpu(), expected)


def test_a_capture_survives_a_call_that_would_have_to_wait(path, expected):
    model, stream = HostModel(path), cp.cuda.Stream(non_blocking=True)
    x, y = cp.asarray(X), cp.zeros_like(X)
    cp.cuda.Device().synchronize()
    stream.begin_capture()
    with pytest.raises(HostError, match="captur"):
        model.on(stream, x, Out(X.copy()))
    model.on(stream, x, Out(y))
    stream.end_capture().launch(stream)
    assert_array_equal(y.get(stream), expected)


@WAYS
def test_threads_share_a_model_on_their_own_streams(path, expected, tile):
    model = vb.Model(path)

    def work(rows):
        with cp.cuda.Stream(non_blocking=True):
            x = cp.asarray(X[:rows])
            results = [model(x) for _ in range(50)]
            return all((y.get() == expected[:rows]).all() for y in results)

    with forced(tile), ThreadPoolExecutor(8) as pool:
        assert all(pool.map(work, range(20, 300, 35)))


def test_arguments_may_be_split_between_the_host_and_the_device(tmp_path):
    text = """(float[N, 8] a, float[N, 8] b, float dt) => (float[N, 8] y, float[N, 8] z) {
        z = Mul(b, dt)
        y = Add(a, z)
    }"""
    model, on_host = load(tmp_path, text), np.zeros((8, 300)).T
    y, z = model(X, X[::-1], 0.3)
    for dt in 0.3, cp.asarray(0.3), torch.tensor(0.3, dtype=torch.float64, device="cuda"):
        on_host[...] = 0
        found, _ = model(cp.asarray(X), X[::-1], dt, out=(None, on_host))
        assert_array_equal(found.get(), y)
        assert_array_equal(on_host, z)


@pytest.mark.parametrize("space", [vb.CudaHostPinnedSpace, vb.CudaUVMSpace])
def test_numpy_may_read_an_output_that_the_gpu_shares_at_once(path, expected, space):
    model, x, y = vb.Model(path), cp.asarray(X), holding(np.zeros_like(X), space)
    on_host = y.to_numpy()
    model(x, out=y)
    cp.cuda.Device().synchronize()
    on_host[...] = 0
    CuPy().spin(3 * SLOW)
    model(x, out=y)
    assert_array_equal(on_host.copy(), expected)


def test_a_host_takes_a_number(tmp_path):
    text = "(float[N, 8] x) => (float total) { total = ReduceSum<keepdims = 0>(x) }"
    model = HostModel(save(tmp_path, parse(text)))
    assert model.number(cp.asarray(X)) == model.number(X)


@WAYS
@pytest.mark.parametrize("shift", [0, 1, 170])
def test_an_output_may_overlap_an_input(path, shift, tile):
    x = numbers(50_000, 8)
    model, memory = vb.Model(path), cp.zeros((len(x) + shift, 8), "f")
    memory[: len(x)] = cp.asarray(x)
    with forced(tile):
        model(memory[: len(x)], out=memory[shift:])
    assert_array_equal(memory[shift:].get(), model(x))


@pytest.mark.parametrize(("text", "good", "bad", "dtype", "message"), FAULTS)
def test_a_fault_is_reported_by_the_next_call(tmp_path, text, good, bad, dtype, message):
    model, x, y = load(tmp_path, text), cp.array(good), cp.zeros((2, 1), dtype)
    model(cp.full_like(x, bad), out=y)
    cp.cuda.Device().synchronize()
    with pytest.raises(vb.ConversionError, match=f"in an earlier call on the GPU: .*{message}"):
        model(x, out=y)
    assert_array_equal(model(x, out=y).get(), model(np.array(good)))
    with pytest.raises(vb.ConversionError, match=message):
        model(cp.full_like(x, bad), out=y.get())


def test_a_changing_number_of_rows_seldom_compiles(tmp_path, monkeypatch):
    monkeypatch.setenv("VIEWBRIDGE_CACHE_DIR", str(tmp_path / "cache"))
    model, x = vb.Model(save(tmp_path, dense([8, 67, 8]))), cp.zeros((30_000, 8))
    for rows in range(15_000, 30_000, 97):
        model(x[:rows])
    assert 1 <= len(list((tmp_path / "cache").iterdir())) <= 4


def test_a_second_process_compiles_nothing(path, tmp_path, monkeypatch):
    monkeypatch.setenv("VIEWBRIDGE_CACHE_DIR", str(tmp_path / "cache"))
    script = "import sys, cupy, viewbridge as vb; vb.Model(sys.argv[1])(cupy.zeros((9, 8)))"

    def entries():
        run(sys.executable, "-c", script, path)
        return [entry.stat().st_ino for entry in (tmp_path / "cache").iterdir()]

    first = entries()
    assert len(first) == 1
    assert entries() == first


def test_the_gradient_of_a_shared_input_is_summed_on_the_gpu(tmp_path):
    text = "(float[N, 8] x, float[8] scale) => (float[N, 8] y) { y = Mul(x, scale) }"
    adjoint = load(tmp_path, text).adjoint()
    for rows in 1, 300, 5000:
        inputs = numbers(rows, 8), numbers(8), numbers(rows, 8, seed=1)
        for found, wanted in zip(adjoint(*map(cp.asarray, inputs)), adjoint(*inputs), strict=True):
            assert_array_equal(found.get(), wanted)
