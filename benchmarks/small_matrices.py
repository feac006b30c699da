"""Batches of small matrices beside the fastest peer, with errors checked on both sides.

The arguments choose the devices, types, orders and functions, as in `small_matrices.py gpu 8 svd`.
"""

import argparse
import importlib.util
import json
import os
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch

import viewbridge as vb

Call = Callable[[], object]
ORDERS = [3, 8, 16, 32]
# For each function: the batch, and the ratio that is wanted in float64 at each order.
TARGETS = {
    "gpu": {
        **dict.fromkeys(["solve", "cholesky", "inv"], (100_000, [5, 6, 5, 4])),
        "eigh": (20_000, [6, 6, 2, 2]),
        "svd": (20_000, [80, 80, 30, 6]),
        "qr": (20_000, [8, 6, 6, 5]),
    },
    "host": {
        **dict.fromkeys(["solve", "cholesky", "inv"], (20_000, [8, 7, 5, 4])),
        **dict.fromkeys(["eigh", "svd"], (4_000, [12, 5, 2, 1])),
    },
}
SECONDS_A_CASE = 0.15


def arguments_for(name: str, count: int, n: int, dtype: str, device: str) -> list[torch.Tensor]:
    options = {"dtype": getattr(torch, dtype), "device": "cuda" if device == "gpu" else "cpu"}
    torch.manual_seed(n)
    a = torch.randn(count, n, n, **options)
    if name in ("cholesky", "eigh"):
        a = a @ a.mT + n * torch.eye(n, **options)
    return [a, torch.randn(count, n, 1, **options)] if name == "solve" else [a]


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
    xp = importlib.import_module("cupy" if device == "gpu" else "numpy")
    arrays = list(map(xp.from_dlpack, tensors))
    calls = {"ours": awaited(getattr(vb.linalg, name), arrays, device)}
    if name != "qr":  # for which these take one matrix after another, and a second in all
        calls[xp.__name__] = awaited(getattr(xp.linalg, name), arrays, device)
        calls["torch"] = awaited(getattr(torch.linalg, name), tensors, device)
    if device == "gpu":
        calls["jax"] = jax_call(name, tensors)
    return calls


def plain_copy(name: str, tensors: list[torch.Tensor], device: str) -> Call:
    """It reads and writes as many bytes in all as the function has to."""
    xp = importlib.import_module("cupy" if device == "gpu" else "numpy")
    count, n, _ = tensors[0].shape
    matrices, vectors = {"solve": (1, 2), "eigh": (2, 1), "svd": (3, 1), "qr": (3, 0)}.get(
        name, (2, 0)
    )
    size = count * n * (matrices * n + vectors) // 2
    return awaited(xp.ndarray.copy, [xp.ones(size, str(tensors[0].dtype)[6:])], device)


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


def compare(device: str, dtype: str, name: str, n: int, count: int | None = None) -> dict[str, Any]:
    """With a `count`, beside the copy alone."""
    batch, targets = TARGETS[device][name]
    tensors = arguments_for(name, count or batch, n, dtype, device)
    calls = calls_for(name, tensors, device)
    first = seconds(calls["ours"])
    calls = {"ours": calls["ours"]} if count else calls
    times = milliseconds(calls | {"copy": plain_copy(name, tensors, device)}, device)
    ours, copy = times.pop("ours"), times.pop("copy")
    peer = min(times, key=times.__getitem__, default="")
    ratio = times.get(peer, np.nan) / ours
    target = targets[ORDERS.index(n)]
    is_missed = dtype == "float64" and not (ratio >= target or ours <= 2 * copy)
    print(
        f"{device:<5}{dtype:<8}{name:<9}{len(tensors[0]):>8}{n:>3} {peer:<6}"
        f"{ratio * ours:9.4g}{ours:9.4g}{ratio:7.1f}x{target:5}x"
        f"{ours / copy:8.2f}{first:8.2f}{'  MISSED' * is_missed}",
        flush=True,
    )
    return {
        "device": device,
        "dtype": dtype,
        "name": name,
        "n": n,
        "ratio": ratio,
        "target": target,
    }


def plot(rows: list[dict[str, Any]], path: Path) -> None:
    import matplotlib.pyplot as plt

    cases = list(dict.fromkeys((row["device"], row["name"]) for row in rows))
    figure, axes = plt.subplots(figsize=(10, 3.6), layout="constrained")
    for place, n in enumerate(ORDERS):
        chosen = [row for row in rows if row["n"] == n and row["dtype"] == "float64"]
        x = [cases.index((row["device"], row["name"])) + (place - 1.5) / 5 for row in chosen]
        color = plt.colormaps["Blues"](0.35 + 0.2 * place)
        axes.bar(x, [row["ratio"] for row in chosen], 0.19, color=color, label=f"{n} x {n}")
        label = "target" if n == ORDERS[-1] else None
        axes.scatter(x, [row["target"] for row in chosen], 90, "darkorange", "_", label=label)
    axes.set_xticks(range(len(cases)), [f"{name}\n{device}" for device, name in cases])
    axes.set(yscale="log", ylim=(1, None), ylabel="The fastest peer's time over ours, float64")
    axes.yaxis.set_major_formatter("{x:g}x")
    axes.legend(ncols=5, frameon=False)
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
    with tempfile.TemporaryDirectory() as empty:
        os.environ["VIEWBRIDGE_CACHE_DIR"] = empty  # so that the first call compiles
        for device in devices:
            for dtype in chosen(["float64", "float32"]):
                names = chosen(TARGETS[device])
                rows += [compare(device, dtype, name, n) for name in names for n in chosen(ORDERS)]
                for n in chosen(ORDERS[:-1]) if device == "gpu" and "solve" in names else []:
                    compare(device, dtype, "solve", n, 1_000_000)
    if results:
        results.write_text(json.dumps(rows))
    if arguments.plot:
        plot(rows, arguments.plot)


if __name__ == "__main__":
    main()
