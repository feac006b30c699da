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
