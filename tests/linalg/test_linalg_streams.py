"""GPU linear algebra runs in the order of the caller's stream, and makes no host wait."""

import pytest
import torch

import viewbridge as vb
from project import HAS_CUDA, load, needs_cuda
from scenes import SLOW, CuPy, Torch
from test_linalg_behaviour import OPERATIONS
from viewbridge import linalg

if HAS_CUDA:
    import cupy as cp

pytestmark = needs_cuda

WAITING = {"svd", "svdvals", "pinv", "lstsq", "eig", "eigvals"}


@pytest.fixture(params=[CuPy, Torch])
def framework(request):
    yield request.param()
    torch.cuda.synchronize()


def identity(framework, *shape):
    array = cp.broadcast_to(cp.eye(shape[-1]), shape).copy()
    return array if framework.name == "cupy" else torch.from_dlpack(array).clone()


@pytest.mark.parametrize("n", [4, 300])
@pytest.mark.parametrize("as_view", [False, True])
def test_work_follows_the_stream_and_the_stream_follows_it(framework, n, as_view):
    a = identity(framework, n, n)
    given = vb.asview(a) if as_view else a
    linalg.inv(given)
    torch.cuda.synchronize()
    with framework.on_side_stream():
        framework.spin(SLOW)
        a *= 4
        inverse = linalg.inv(given, check=False)
        total = (framework.readers["to"](inverse) if as_view else inverse).sum()
    torch.cuda.synchronize()
    assert total.item() == n / 4


@pytest.mark.parametrize("name", sorted(OPERATIONS.keys() - WAITING))
@pytest.mark.parametrize("shape", [(4, 4), (300, 300), (50, 20, 20)])
def test_without_checks_the_host_does_not_wait(name, shape):
    framework = Torch()
    a = identity(framework, *shape)
    with framework.on_side_stream():
        for cycles in (0, 0, 4 * SLOW):
            framework.spin(cycles)
            OPERATIONS[name](linalg, a[:1] if name == "qr" and a.ndim == 3 else a, check=False)
        assert not framework.side.query()


def test_many_streams_share_the_handles():
    streams = [torch.cuda.Stream() for _ in range(9)]
    results = []
    for scale, stream in enumerate(streams * 3, 1):
        with torch.cuda.stream(stream):
            a = torch.eye(100, dtype=torch.float64, device="cuda") * scale
            results.append(linalg.inv(a, check=False).sum() * scale)
    torch.cuda.synchronize()
    assert [result.item() for result in results] == pytest.approx([100] * 27)


def test_a_call_from_cpp_is_ordered_on_both_sides():
    simulation = load("slow_kernels").Cuda(True)
    for value in (2, 4):
        simulation.write(value, SLOW)
        simulation.call("instance", lambda x: linalg.inv(x[None], out=x[None], check=False))
        simulation.read()
        assert simulation.seen() == 1 / value


def replay_of(framework, action):
    """Captures `action` with the framework's own graph, and gives its result and the replay."""
    if framework.name == "torch":
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            result = action()
        return result, graph.replay
    with framework.side:
        framework.side.begin_capture()
        try:
            result = action()
        finally:
            graph = framework.side.end_capture()
    return result, lambda: graph.launch(framework.side)


def as_tensors(result):
    parts = result if isinstance(result, tuple) else (result,)
    return [torch.from_dlpack(part).cpu() for part in parts]


@pytest.mark.parametrize("name", sorted(OPERATIONS.keys() - WAITING))
@pytest.mark.parametrize("shape", [(4, 4), (300, 300), (50, 20, 20)])
def test_without_checks_a_call_can_be_captured(framework, name, shape):
    a = identity(framework, *shape)

    def operate():
        return OPERATIONS[name](linalg, a, check=False)

    operate()
    torch.cuda.synchronize()
    found, replay = replay_of(framework, operate)
    a *= 1.25
    expected = operate()
    torch.cuda.synchronize()
    replay()
    torch.cuda.synchronize()
    torch.testing.assert_close(as_tensors(found), as_tensors(expected))


@pytest.mark.parametrize("shape", [(300, 300), (50, 4, 4)])
def test_a_capture_survives_the_refusal_of_a_wait(framework, shape):
    a = identity(framework, *shape)
    linalg.inv(a)
    torch.cuda.synchronize()

    def refused_and_then_not():
        with pytest.raises(vb.ConversionError, match="check=False"):
            linalg.inv(a)
        with pytest.raises(vb.ConversionError, match="makes the host wait"):
            linalg.eigvals(a, check=False)
        return linalg.inv(a * 2, check=False)

    inverse, replay = replay_of(framework, refused_and_then_not)
    replay()
    torch.cuda.synchronize()
    assert inverse.max().item() == 0.5
