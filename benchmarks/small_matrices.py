"""Batches of small matrices beside the fastest peer, with errors checked on both sides.

The arguments choose the devices, types, orders and functions, as in `small_matrices.py gpu 8 svd`.
"""

import argparse
import importlib.util
import itertools
import json
import os
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

import viewbridge as vb

Call = Callable[[], object]
ORDERS = [3, 8, 16, 32]
# For each function: the batch, and the ratio that is wanted in float64 at each order.
TARGETS = {
    "gpu": {
        **dict.fromkeys(["solve", "cholesky", "inv"], (100_000, [5, 6, 5, 4])),
        "eigh": (20_000, [6, 6, 6, 8]),
        "svd": (20_000, [80, 80, 60, 13]),
        "qr": (20_000, [8, 6, 6, 5]),
    },
    "host": {
        **dict.fromkeys(["solve", "cholesky", "inv"], (20_000, [8, 7, 5, 4])),
        **dict.fromkeys(["eigh", "svd"], (4_000, [12, 5, 2, 1])),
    },
}
# How many matrices and vectors a function reads and writes, where that is not two matrices.
MOVED = {"solve": (1, 2), "eigh": (2, 1), "svd": (3, 1), "qr": (3, 0)}
SECONDS_A_CASE = 0.15


def arguments_for(name: str, count: int, n: int, dtype: str, device: str) -> list[torch.Tensor]:
    options = {"dtype": getattr(torch, dtype), "device": "cuda" if device == "gpu" else "cpu"}
    torch.manual_seed(n)
    a = torch.randn(count, n, n, **options)
    if name in ("cholesky", "eigh"):
        a = a @ a.mT + n * torch.eye(n, **options)
    return [a, torch.randn(count, n, 1, **options)] if name == "solve" else [a]


def library_of(device: str) -> Any:
    return importlib.import_module("cupy" if device == "gpu" else "numpy")


def awaited(function: Callable[..., object], arrays: list[Any], device: str) -> Call:
    if device == "host":
        return lambda: function(*arrays)
    import cupy

    wait = cupy.cuda.Device().synchronize
    return lambda: (function(*arrays), wait())


def jax_call(name: str, tensors: list[torch.Tensor]) -> Call:
    """JAX gives NaN where the others raise, so its check is a search for that."""
    import jax

    def with_check(*arrays: Any) -> tuple[Any, Any]:
        options = {"symmetrize_input": False} if name in ("cholesky", "eigh") else {}
        results = getattr(jax.numpy.linalg, name)(*arrays, **options)
        first = jax.tree.leaves(results)[0]
        return results, None if name == "qr" else jax.numpy.isnan(
            first.reshape(len(first), -1)[:, 0]
        ).any()

    compiled, arrays = jax.jit(with_check), list(map(jax.numpy.from_dlpack, tensors))
    return lambda: bool(jax.block_until_ready(compiled(*arrays))[1])


def calls_for(name: str, tensors: list[torch.Tensor], device: str) -> dict[str, Call]:
    xp = library_of(device)
    arrays = list(map(xp.from_dlpack, tensors))
    calls = {"ours": awaited(getattr(vb.linalg, name), arrays, device)}
    if name != "qr":  # for which these take one matrix after another, and a second in all
        calls[xp.__name__] = awaited(getattr(xp.linalg, name), arrays, device)
        calls["torch"] = awaited(getattr(torch.linalg, name), tensors, device)
    if device == "gpu":
        calls["jax"] = jax_call(name, tensors)
    return calls


def plain_copy(elements: int, dtype: str, device: str) -> Call:
    """It reads and writes that many elements in all, and so stands for the memory floor."""
    xp = library_of(device)
    return awaited(xp.ndarray.copy, [xp.ones(elements // 2, dtype)], device)


def seconds(call: Call) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def milliseconds(calls: dict[str, Call], device: str) -> dict[str, float]:
    """The median for each, over three turns. The first call of a turn is left out."""
    times: dict[str, list[float]] = {name: [] for name in calls}
    for turn in range(3):
        for name, call in calls.items():
            if turn > 0 and times[name][0] > 0.1:
                continue
            if device == "host":
                time.sleep(0.03)  # the last library's threads spin for a while
            call()
            end = time.perf_counter() + SECONDS_A_CASE / 3 / len(calls)
            times[name].append(seconds(call))
            while time.perf_counter() < end:
                times[name].append(seconds(call))
    return {name: statistics.median(found) * 1e3 for name, found in times.items()}


def compare(device: str, dtype: str, name: str, n: int) -> dict[str, Any]:
    count, targets = TARGETS[device][name]
    calls = calls_for(name, arguments_for(name, count, n, dtype, device), device)
    first = seconds(calls["ours"])
    matrices, vectors = MOVED.get(name, (2, 0))
    calls["copy"] = plain_copy(count * n * (matrices * n + vectors), dtype, device)
    times = milliseconds(calls, device)
    ours, copy = times.pop("ours"), times.pop("copy")
    peer = min(times, key=times.__getitem__)
    ratio, target = times[peer] / ours, targets[ORDERS.index(n)]
    is_missed = dtype == "float64" and ratio < target and ours > 2 * copy
    print(
        f"{device:<5}{dtype:<8}{name:<9}{count:>8}{n:>3} {peer:<6}"
        f"{times[peer]:9.4g}{ours:9.4g}{ratio:7.1f}x{target:5}x"
        f"{ours / copy:8.2f}{first:8.2f}{'  MISSED' * is_missed}",
        flush=True,
    )
    return {"case": f"{name}\n{device}", "dtype": dtype, "n": n, "ratio": ratio, "target": target}


def compare_layouts(device: str) -> None:
    """Larger batches in float64, beside the copy alone."""
    xp, count = library_of(device), 1_000_000 if device == "gpu" else 50_000
    for n, order in itertools.product([3, 8, 16, 72], "CF"):
        name = "solve_tridiagonal" if n == 72 else "solve"
        shapes = [(count, n)] * 4 if n == 72 else [(count, n, n), (count, n, 1)]
        arrays = [xp.asarray(xp.random.random(shape), order=order) for shape in shapes]
        arrays[1] += 2  # a dominant diagonal
        calls = {
            "ours": awaited(getattr(vb.linalg, name), arrays, device),
            "copy": plain_copy(sum(x.size for x in arrays) + count * n, "float64", device),
        }
        ours, copy = milliseconds(calls, device).values()
        layout = "LayoutRight" if order == "C" else "LayoutLeft"
        print(f"{device:<5}{name:<17}{count:>8}{n:>3} {layout:<15}{ours:9.4g}{ours / copy:22.2f}")


def plot(rows: list[dict[str, Any]], path: Path) -> None:
    import matplotlib.pyplot as plt

    cases = list(dict.fromkeys(row["case"] for row in rows))
    figure, axes = plt.subplots(figsize=(10, 3.6), layout="constrained")
    for place, n in enumerate(ORDERS):
        chosen = [row for row in rows if row["n"] == n and row["dtype"] == "float64"]
        x = [cases.index(row["case"]) + (place - 1.5) / 5 for row in chosen]
        color = plt.colormaps["Blues"](0.35 + 0.2 * place)
        axes.bar(x, [row["ratio"] for row in chosen], 0.19, color=color, label=f"{n} x {n}")
    axes.set_xticks(range(len(cases)), cases)
    axes.set(yscale="log", ylim=(1, None), ylabel="The fastest peer's time over ours, float64")
    axes.yaxis.set_major_formatter("{x:g}x")
    axes.legend(ncols=4, frameon=False)
    figure.savefig(path, dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--plot", type=Path, help="an image to write")
    parser.add_argument("--results", type=Path, help="JSON that gathers several runs for the plot")
    arguments = parser.parse_args()

    def chosen(options: Any) -> list[Any]:
        return [option for option in options if str(option) in arguments.words] or list(options)

    has_gpu = importlib.util.find_spec("cupy") is not None and torch.cuda.is_available()
    devices = chosen(["gpu", "host"][not has_gpu :])
    if "gpu" in devices:
        os.environ |= {"XLA_PYTHON_CLIENT_PREALLOCATE": "false", "JAX_ENABLE_X64": "1"}
        importlib.import_module("cupyx").seterr(linalg="raise")
    columns = f"{'its ms':>9}{'our ms':>9}{'ratio':>8}{'target':>6}{'copies':>8}{'first s':>8}"
    print(f"\n{'Small matrices':<22}{'batch':>8}{'n':>3} {'peer':<6}{columns}")
    results = arguments.results
    rows = json.loads(results.read_text()) if results and results.exists() else []
    for device in devices:
        for dtype in chosen(["float64", "float32"]):
            names = chosen(TARGETS[device])
            rows += [compare(device, dtype, name, n) for name in names for n in chosen(ORDERS)]
        if "layouts" in arguments.words or set(arguments.words) <= set(TARGETS):
            compare_layouts(device)
    if results:
        results.write_text(json.dumps(rows))
    if arguments.plot:
        plot(rows, arguments.plot)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as empty:
        # So that the first call compiles. NVRTC has a cache too, which is chosen when CUDA starts.
        os.environ |= {"VIEWBRIDGE_CACHE_DIR": empty, "CUDA_CACHE_PATH": empty}
        main()
