"""Progress, tables and the plot."""

from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt
from matplotlib.figure import Figure
from tqdm import tqdm

import viewbridge as vb

MODELS = ("emulator", "no parameterization")

bars: dict[str, Any] = {}


def progress(phase: str, done: int, total: int) -> None:
    if phase not in bars:
        bars[phase] = tqdm(desc=f"{phase:<17}", total=total, unit="step", ncols=90)
    bars[phase].update(done - bars[phase].n)
    if done == total:
        bars.pop(phase).close()


@vb.takes("numpy")
def print_errors(errors: npt.NDArray[np.float64], dt: float) -> None:
    print("\nForecast error (root mean square of the slow variables)")
    print(f"{'lead time':>10}{MODELS[0]:>12}{MODELS[1]:>22}")
    for steps in (len(errors) // divisor for divisor in (10, 4, 2, 1)):
        emulated, bare = errors[steps - 1]
        print(f"{steps * dt:>10.2f}{emulated:>12.3f}{bare:>22.3f}")


@vb.takes("numpy")
def print_times(full: float, emulated: float, native: float, calls: Any, inside: Any) -> None:
    """`calls` and `inside` time each call of the emulator, from C++ and from Python."""
    bridge = calls - inside
    mean = bridge.mean()
    print("\nTime per step")
    print(f"  full model     {full * 1e6:9.1f} us")
    print(f"  with emulator  {emulated * 1e6:9.1f} us")
    print(f"  in the bridge  {mean * 1e6:9.1f} us ({mean / emulated:.1%} of that step)")
    print(f"  with the file  {native * 1e6:9.1f} us")
    print(f"\nThe median call spends {np.median(bridge) * 1e6:.1f} us in the bridge.")
    print("The mean includes the audits of calls 4, 8, 16 and so on, which grow ever rarer.")


@vb.takes("numpy")
def print_native(python_calls: Any, native_calls: Any, python: Any, native: Any) -> None:
    print("\nTime per call of the emulator")
    print(f"  in Python      {python_calls.mean() * 1e6:9.1f} us")
    print(f"  native         {native_calls.mean() * 1e6:9.1f} us")
    print(f"\nThe native forecast is within {abs(native - python).max():.1e} of Python's.")


@vb.takes("numpy")
def plot_errors(errors: npt.NDArray[np.float64], dt: float, path: str) -> None:
    figure = Figure(figsize=(6.4, 4), layout="constrained")
    axes = figure.subplots()
    axes.plot(dt * np.arange(1, len(errors) + 1), errors, label=MODELS)
    axes.set(
        title="Two-scale Lorenz-96: forecasts without the fast variables",
        xlabel="lead time (model time units)",
        ylabel="root-mean-square error",
        xlim=(0, dt * len(errors)),
        ylim=(0, None),
    )
    axes.legend()
    figure.savefig(path, dpi=150)
    print(f"\nSaved {Path(path).resolve()}")
