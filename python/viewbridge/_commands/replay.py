"""`python -m viewbridge replay`: a Python function or an ONNX file on recorded calls."""

import argparse
import array
import collections
import contextlib
import importlib
import math
import os
import re
import sys
import time
import traceback
from pathlib import Path
from typing import Any

from viewbridge import _core
from viewbridge._commands.console import escape_what_cannot_be_encoded
from viewbridge._commands.target import find_function, open_calls
from viewbridge._recording.reader import StoredCall
from viewbridge._recording.replay import Difference, Replay


def _tolerance(text: str) -> float:
    with contextlib.suppress(ValueError):
        if float(text) >= 0:
            return float(text)
    raise argparse.ArgumentTypeError(f"expected a number from 0, got {text!r}")


def _calls(text: str) -> slice:
    if not re.fullmatch(r"(-?\d+)?:(-?\d+)?(:[1-9]\d*)?", text):
        raise argparse.ArgumentTypeError(f"expected a slice such as 10:20 or ::5, got {text!r}")
    return slice(*(int(part) if part else None for part in text.split(":")))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("recording", type=Path)
    add("target", metavar="MODEL", help="module:function, or an ONNX file")
    add("--function", help="the recorded function whose calls to use")
    add("--rank", type=int, help="use one rank's calls")
    add("--calls", type=_calls, default=slice(None), help="a slice of them, such as 10:20")
    add("--device", choices=["cpu", "gpu"], help="by default as recorded, or else cpu")
    add("--rtol", type=_tolerance, default=1e-7, help="relative tolerance (1e-7)")
    add("--atol", type=_tolerance, default=0.0, help="absolute tolerance (0)")
    add("--plot", type=Path, metavar="FILE", help="draw the error over calls")
    add("--pdb", action="store_true", help="debug the first call that raises or differs")


def _is_file(target: str) -> bool:
    """Tell a file from a function, as vb::Model does."""
    return target.endswith(".onnx") or "/" in target or Path(target).exists()


class _Progress:
    """One line on a terminal, and a line now and then in a log."""

    def __init__(self, total: int) -> None:
        self._total = total
        self._interval = 0.1 if sys.stderr.isatty() else 10
        self._end = "\r" if sys.stderr.isatty() else "\n"
        self._start = self._shown = time.monotonic()

    def show(self, done: int) -> None:
        now = time.monotonic()
        if done == self._total or now - self._shown >= self._interval:
            self._shown = now
            left = (now - self._start) * (self._total - done) / done
            text = f"replayed {done} of {self._total} calls, {left:.0f} s left   "
            print(text, end="\n" if done == self._total else self._end, file=sys.stderr)


class _Summary:
    def __init__(self, keeps_history: bool) -> None:
        self.fields: dict[str, Difference] = collections.defaultdict(Difference)
        self.history: dict[str, array.array[float]] | None = {} if keeps_history else None
        self.calls = self.failures = 0
        self.first_failure = ""
        self.seconds = self.first_seconds = self.recorded_seconds = 0.0

    def add(
        self, index: int, call: StoredCall, seconds: float, found: dict[str, Difference]
    ) -> None:
        if self.calls == 0:
            self.first_seconds = seconds  # it also imports, compiles and allocates
        else:
            self.seconds += seconds
            self.recorded_seconds += call.seconds
        self.calls += 1
        for name, difference in found.items():
            self.fields[name].add(difference)
            if self.history is not None:
                self.history.setdefault(name, array.array("d")).extend(
                    (index, difference.max_error)
                )

    def text(self, rtol: float, atol: float) -> str:
        lines = [f"{'max error':>12}{'rms error':>12}{'rms value':>12}{'outside':>12}  field"]
        for name, field in self.fields.items():
            sums = (field.squared_error, field.squared_value)
            sizes = (field.max_error, *(math.sqrt(one / max(field.count, 1)) for one in sums))
            lines.append("".join(f"{size:12.3e}" for size in sizes) + f"{field.outside:12}  {name}")
        if not self.fields:
            lines = ["These calls have no output to compare."]
        lines.append(f"time: {self.first_seconds * 1e3:.3f} ms for the first call")
        if later := self.calls - 1:
            lines[-1] += f", then {self.seconds / later * 1e3:.3f} ms a call"
            lines[-1] += f" ({self.recorded_seconds / later * 1e3:.3f} ms when recorded)"
        tolerance = f"rtol={rtol:g}, atol={atol:g}"
        if self.failures:
            lines.append(f"FAILED: {self.failures} of {self.calls} calls are past {tolerance}")
            lines.append(f"The first is {self.first_failure}")
        else:
            lines.append(f"passed: {self.calls} calls are within {tolerance}")
        return "\n".join(lines)


def _plot(figure: Any, history: "dict[str, array.array[float]]", path: Path) -> None:
    axes = figure.subplots()
    for name, points in history.items():
        axes.plot(points[::2], points[1::2], marker=".", label=name)
    if any(0 < error < math.inf for points in history.values() for error in points[1::2]):
        axes.set_yscale("log")
    axes.set(xlabel="index in the recording", ylabel="largest absolute error")
    if history:
        axes.legend()
    figure.savefig(path, dpi=150)


def _new_figure(path: Path) -> Any:
    """Refuse now what saving it would, since a replay may take hours."""
    try:
        figure = importlib.import_module("matplotlib.figure").Figure(layout="constrained")
    except ModuleNotFoundError as error:
        raise ValueError("replay: --plot needs matplotlib. Install it.") from error
    formats = figure.canvas.get_supported_filetypes()
    if path.suffix and path.suffix[1:].lower() not in formats:
        raise ValueError(f"replay: expected --plot to end in {', '.join(formats)}, got {path}.")
    if not path.parent.is_dir():
        raise ValueError(f"replay: expected --plot in a folder that exists, got {path}. Make it.")
    return figure


def main(options: argparse.Namespace) -> None:
    escape_what_cannot_be_encoded()
    figure = _new_figure(options.plot) if options.plot else None
    debugger: Any = importlib.import_module("pdb") if options.pdb else None
    recording = open_calls(
        "replay",
        options.recording,
        options.target,
        options.function,
        rank=options.rank,
        failed=True,
    )
    is_file = _is_file(options.target)
    model: object
    if not is_file:
        model, device = find_function("replay", options.target), options.device
    elif options.device == "gpu" or debugger:
        raise ValueError(
            f"replay: {options.target} runs on the CPU, with no Python to debug. "
            "Leave out --device gpu and --pdb."
        )
    else:
        model, device = _core.open_model(os.fsencode(options.target)), "cpu"
    indices = range(len(recording))[options.calls]
    if not indices:
        raise ValueError(f"replay: none of the {len(recording)} calls is chosen. Widen --calls.")
    progress, summary = _Progress(len(indices)), _Summary(figure is not None)
    for index in indices:
        rank, call = recording._read(index)
        where = f"call {call.number} of rank {rank} (--calls {index}:{index + 1})"
        replay = Replay(call, device, only_views=is_file)
        try:
            seconds = replay.run(options.target, model)
        except (Exception, SystemExit) as error:
            if not debugger and call.error.partition(":")[0].split(".")[-1] == type(error).__name__:
                summary.calls += 1  # as it did when it was recorded
                progress.show(summary.calls)
                continue
            traceback.print_exc()
            print(f"FAILED: {options.target} raised in {where}")
            if call.error:
                print(f"When recorded, it raised {call.error}")
            if debugger:
                debugger.post_mortem(error.__traceback__)
            sys.exit(1)
        found = replay.differences(options.rtol, options.atol)
        summary.add(index, call, seconds, found)
        wrong = [f"{name} {one.reason}".strip() for name, one in found.items() if one.outside]
        if wrong:
            summary.failures += 1
            summary.first_failure = summary.first_failure or f"{where}, in {', '.join(wrong)}"
        if wrong and debugger:
            print(f"Running {where} again, since it differs in {', '.join(wrong)}")
            Replay(call, device).run(options.target, model, debugger.runcall)
            break
        progress.show(summary.calls)
    print(summary.text(options.rtol, options.atol), flush=True)
    if summary.history is not None:
        _plot(figure, summary.history, options.plot)
    sys.exit(1 if summary.failures else 0)
