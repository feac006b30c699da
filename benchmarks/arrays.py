"""Conversions, copies and the import, each beside its peer in the same run."""

import ctypes
import importlib.util
import statistics
import subprocess
import sys
import timeit
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

import viewbridge as vb

ROUNDS = 21
ROUND_SECONDS = 0.02
SIDE = 4096
IMPORT_TARGET_MS = 20


def compare(
    title: str,
    peer: str,
    ours: str,
    target: float | None,
    names: dict[str, Any],
    finish: Callable[[], object] = lambda: None,
) -> None:
    """Print the median time of two statements, which take turns so that noise hits both alike."""

    def seconds(timer: timeit.Timer, calls: int) -> float:
        return (timer.timeit(calls) + timeit.timeit(finish, number=1)) / calls

    timers = [timeit.Timer(statement, globals=globals() | names) for statement in (peer, ours)]
    warm = [min(seconds(timer, 3), seconds(timer, 3)) for timer in timers]
    calls = [int(ROUND_SECONDS / time) + 1 for time in warm]
    rounds = [list(map(seconds, timers, calls)) for _ in range(ROUNDS)]
    theirs, mine = (statistics.median(times) * 1e6 for times in zip(*rounds, strict=True))
    ratio = theirs / mine
    verdict = "" if target is None else f" {target:6.1f}x" + "  MISSED" * (ratio < target)
    print(f"{title:<46} {theirs:10.2f} {mine:10.2f} {ratio:7.2f}x{verdict}", flush=True)


def conversions() -> None:
    array = np.ones((1024, 72))
    names = {"array": array, "view": vb.zeros(array.shape), "tensor": torch.ones(array.shape)}
    numpy_peer, torch_peer = "np.from_dlpack(array)", "np.from_dlpack(tensor)"
    compare("np.from_dlpack(view)", numpy_peer, "np.from_dlpack(view)", 1, names)
    compare("asview(ndarray)", numpy_peer, "vb.asview(array)", 1, names)
    compare("asview(tensor)", torch_peer, "vb.asview(tensor)", 5, names)
    compare(
        "  with a new tensor each time, made in both",
        "np.from_dlpack(torch.empty(4))",
        "vb.asview(torch.empty(4))",
        None,
        names,
    )


def filled(**options: Any) -> vb.View:
    view = vb.empty((SIDE, SIDE), **options)
    vb.deep_copy(view, 1.5)
    return view


def copies(where: str, to: vb.MemorySpace, source: vb.MemorySpace, memcpy: Any) -> None:
    a, b = filled(space=to), filled(space=source)
    names = {"a": a, "b": b, "memcpy": memcpy, "arguments": (a.data.ptr, b.data.ptr, a.nbytes)}
    title = f"deep_copy, contiguous, {where}"
    compare(title, "memcpy(*arguments)", "vb.deep_copy(a, b)", 0.9, names, vb.fence)


def layouts(where: str, space: vb.MemorySpace, xp: Any, target: float) -> None:
    for dtype in ("float64", "float32"):
        a = filled(space=space, dtype=dtype, layout=vb.LayoutLeft)
        b = filled(space=space, dtype=dtype)
        names = {"a": a, "b": b, "x": a.to_xp(), "y": b.to_xp(), "xp": xp}
        title = f"deep_copy, change of layout, {where}, {dtype}"
        compare(title, "xp.copyto(x, y)", "vb.deep_copy(a, b)", target, names, vb.fence)


def on_gpu() -> None:
    import cupy

    def memcpy(to: int, source: int, size: int) -> None:
        cupy.cuda.runtime.memcpy(to, source, size, cupy.cuda.runtime.memcpyDefault)

    copies("GPU to GPU", vb.CudaSpace, vb.CudaSpace, memcpy)
    for name, host in (("host", vb.HostSpace), ("pinned", vb.CudaHostPinnedSpace)):
        copies(f"{name} to GPU", vb.CudaSpace, host, memcpy)
        copies(f"GPU to {name}", host, vb.CudaSpace, memcpy)
    layouts("GPU", vb.CudaSpace, cupy, 1)


def import_time() -> None:
    code = (
        "from time import perf_counter as now; start = now(); import numpy; middle = now(); "
        "import viewbridge; print(middle - start, now() - middle)"
    )
    runs = [subprocess.check_output([sys.executable, "-c", code]).split() for _ in range(9)]
    numpy, added = (statistics.median(map(float, run)) * 1e3 for run in zip(*runs, strict=True))
    verdict = "  MISSED" * (added >= IMPORT_TARGET_MS)
    print(
        f"import viewbridge adds {added:.1f} ms to NumPy's {numpy:.0f} ms; "
        f"the target is under {IMPORT_TARGET_MS} ms{verdict}"
    )


def main() -> None:
    print(f"\n{'Microseconds':<46} {'peer':>10} {'viewbridge':>10} {'ratio':>8} {'target':>7}")
    conversions()
    copies("host", vb.HostSpace, vb.HostSpace, ctypes.memmove)
    layouts("host", vb.HostSpace, np, 2)
    if importlib.util.find_spec("cupy") and torch.cuda.is_available():
        on_gpu()
    else:
        print("The GPU cases need CuPy and a GPU.")
    import_time()


if __name__ == "__main__":
    main()
