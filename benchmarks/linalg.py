"""viewbridge.linalg beside the fastest peer, in float64, with errors checked on both sides.

The arguments choose the devices, sizes and functions, as in `linalg.py gpu 512 svd`.
"""

import ctypes
import gc
import importlib.util
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import scipy.linalg
import torch

import viewbridge as vb

sys.path.append(str(Path(__file__).parents[1] / "tests" / "support"))

SIZES = {"host": [8, 512, 2048], "gpu": [8, 512, 4096]}
SECONDS_A_CASE = 0.5
Call = Callable[[], object]


def calls_of(name: str, linalg: Any, extras: Any, matrices: dict[str, Any]) -> Call:
    """For a library with NumPy's functions in `linalg`, and SciPy's in `extras`."""
    a, b, h, lower, lu, pivots = matrices.values()
    # PyTorch checks no input for NaN, and no factor that it is given for zeros.
    unscanned = {"check_finite": False}
    unchecked = unscanned | ({"check": False} if linalg is vb.linalg else {})
    special = {
        "solve": lambda: linalg.solve(a, b),
        "cholesky": lambda: linalg.cholesky(h),
        "eigh": lambda: linalg.eigh(h),
        "eigvalsh": lambda: linalg.eigvalsh(h),
        "lstsq": lambda: linalg.lstsq(a, b, rcond=None),
        "matmul": lambda: linalg.matmul(a, h) if linalg is vb.linalg else a @ h,
        "lu_factor": lambda: extras.lu_factor(a, **unscanned),
        "lu_solve": lambda: extras.lu_solve((lu, pivots), h, **unchecked),
        "cho_solve": lambda: extras.cho_solve((lower, True), h, **unchecked),
        "solve_triangular": lambda: extras.solve_triangular(lower, h, lower=True, **unchecked),
        "svdvals": lambda: linalg.svd(a, compute_uv=False),
    }
    return special.get(name, lambda: getattr(linalg, name)(a))


def torch_call(name: str, matrices: dict[str, Any]) -> Call | None:
    a, b, h, lower, lu, pivots = map(torch.from_dlpack, matrices.values())
    pivots = pivots + 1
    if name == "lstsq" and a.is_cuda:
        return None  # its one driver there assumes full rank
    special = {
        "lstsq": lambda: torch.linalg.lstsq(a, b, driver="gelsd"),
        "lu_factor": lambda: torch.linalg.lu_factor(a),
        "lu_solve": lambda: torch.linalg.lu_solve(lu, pivots, h),
        "cho_solve": lambda: torch.cholesky_solve(h, lower),
        "solve_triangular": lambda: torch.linalg.solve_triangular(lower, h, upper=False),
        "svdvals": lambda: torch.linalg.svdvals(a),
    }
    return special.get(name) or calls_of(name, torch.linalg, None, dict(enumerate([a, b, h] * 2)))


def host_peak(call: Call) -> float:
    def status(key: str) -> int:
        lines = Path("/proc/self/status").read_text().splitlines()
        return next(int(line.split()[1]) for line in lines if line.startswith(key))

    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    before = status("VmRSS")
    call()
    return (status("VmHWM") - before) / 1024


def gpu_peak(call: Call) -> float:
    """Over PyTorch's allocator, CuPy's pool and ours."""
    import cupy

    from hooks import take_pool_peak

    pool = cupy.cuda.MemoryPool()
    take_pool_peak(0)
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    with cupy.cuda.using_allocator(pool.malloc):
        call()
    vb.fence()
    return (
        torch.cuda.max_memory_allocated() - before + pool.total_bytes() + take_pool_peak(0)
    ) / 2**20


def measure(
    calls: dict[str, Call], peak_of: Callable[[Call], float], is_warming_up: bool
) -> dict[str, tuple[float, float]]:
    """Give the median milliseconds and the peak MiB of each. They take turns.

    A call of over a second runs once, after the smaller sizes have loaded its code.
    """

    def seconds(call: Call, repeats: int) -> float:
        start = time.perf_counter()
        for _ in range(repeats):
            call()
        vb.fence()
        return (time.perf_counter() - start) / repeats

    times: dict[str, list[float]] = {name: [] for name in calls}
    peaks = {}
    for name, call in calls.items():
        start = time.perf_counter()
        peaks[name] = peak_of(call)
        times[name].append(time.perf_counter() - start)
        if is_warming_up or times[name][0] < 1:
            times[name] = [seconds(call, 1)]
    end = time.perf_counter() + SECONDS_A_CASE
    while max(min(found) for found in times.values()) < 1 and (
        time.perf_counter() < end or len(times["ours"]) < 4
    ):
        for name, call in calls.items():
            if peak_of is host_peak and min(times[name]) > 1e-4:
                time.sleep(0.15)  # the last library's threads spin for a while
            times[name].append(seconds(call, int(2e-3 / min(times[name])) + 1))
    return {
        name: (statistics.median(found[1:] or found) * 1e3, peaks[name])
        for name, found in times.items()
    }


def compare(device: str, n: int) -> None:
    a = np.random.default_rng(0).normal(size=(n, n))
    h = a @ a.T + n * np.eye(n)
    lu, pivots = scipy.linalg.lu_factor(a)
    matrices = {
        "a": a,
        "b": a[:, :1].copy(),
        "h": h,
        "lower": np.linalg.cholesky(h),
        "lu": lu,
        "pivots": pivots,
    }
    xp, extras = np, scipy.linalg
    if device == "gpu":
        import cupy as xp
        import cupyx
        import cupyx.scipy.linalg as extras

        cupyx.seterr(linalg="raise")
        matrices = {name: xp.asarray(matrix) for name, matrix in matrices.items()}

    names = [name for name in vb.linalg.__all__ if name.islower() and "tridiagonal" not in name]
    chosen = [name for name in names if name in sys.argv] or names
    for name in ["solve"] if n <= 8 else chosen:
        calls = {"ours": calls_of(name, vb.linalg, vb.linalg, matrices)}
        if any(hasattr(module, name) for module in (xp.linalg, extras)) or name in (
            "svdvals",
            "matmul",
        ):
            calls[xp.__name__] = calls_of(name, xp.linalg, extras, matrices)
        if call := torch_call(name, matrices):
            calls["torch"] = call
        gc.collect()
        found = measure(calls, gpu_peak if device == "gpu" else host_peak, n <= 512)
        ours, peak = found.pop("ours")
        peer = min(found, key=lambda library: found[library][0])
        ratio, target = found[peer][0] / ours, 2 if n <= 8 else 0.95
        verdict = "  MISSED" * (ratio < target) + "  MORE MEMORY" * (
            peak > 1.02 * found[peer][1] + 1
        )
        others = "".join(
            f"  ({other} {ms:.4g})" for other, (ms, _) in found.items() if other != peer
        )
        print(
            f"{device:<5}{n:>5} {name:<17}{peer:<6}{found[peer][0]:10.4g}{ours:10.4g}{ratio:7.2f}x"
            f"{found[peer][1]:9.0f}{peak:9.0f}{others}{verdict}",
            flush=True,
        )


def main() -> None:
    np.seterr(over="ignore")  # the determinants
    has_gpu = importlib.util.find_spec("cupy") is not None and torch.cuda.is_available()
    devices = [word for word in sys.argv[1:] if word in SIZES] or ["host", "gpu"][: 1 + has_gpu]
    sizes = [int(word) for word in sys.argv[1:] if word.isdigit()]
    columns = f"{'its ms':>10}{'our ms':>10}{'ratio':>8}{'its MiB':>9}{'our MiB':>9}"
    print(f"\n{'Linear algebra':<28}{'peer':<6}{columns}")
    for device in devices:
        if device == "host":
            print(f"With {importlib.import_module('viewbridge._lapack').chosen().name}")
        for n in sizes or SIZES[device]:
            compare(device, n)


if __name__ == "__main__":
    main()
