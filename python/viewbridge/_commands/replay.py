"""`python -m viewbridge replay`: a Python function or an ONNX file on recorded calls."""

import argparse
import functools
import importlib
import os
import sys
import time
import traceback
from collections.abc import Sequence
from pathlib import Path
from types import FrameType
from typing import Any

from viewbridge import _core
from viewbridge._commands import shared_options
from viewbridge._commands.plot import Plot
from viewbridge._commands.replay_summary import Summary
from viewbridge._commands.target import find_function, open_calls
from viewbridge._recording.dataset import Recording
from viewbridge._recording.replay import Replay
from viewbridge._recording.stored_call import StoredCall


def _tolerance(text: str) -> tuple[str, float]:
    """The empty name stands for every other field."""
    field, _, number = text.rpartition("=")
    return field.strip(), shared_options.number_from_zero(number)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = (
        "Call a model with each recorded call's inputs, and compare its outputs with the recorded "
        "ones. Each field is judged against its own scale: the standard deviation of its recorded "
        "values, or of their changes if it is updated in place. With no tolerance, each element "
        "has to be within 1e-5 of that scale, and an integer has to be exact. An element of an out "
        "argument that the model does not write always fails, and NaN matches only NaN. Each "
        "tolerance may repeat, and those that name a field replace the others for that field. The "
        "exit status is 1 if a field fails, or if a call raises what it did not when recorded."
    )
    add = parser.add_argument
    add("recording", type=Path, help="the file that VIEWBRIDGE_RECORD named")
    add("target", metavar="MODEL", help="module:function, or an ONNX file")
    for option, purpose in [
        ("--tolerance", "the share of its scale that a field's RMS error may reach"),
        ("--rtol", "let each element be off by atol + rtol * abs(recorded); 1e-7 beside --atol"),
        ("--atol", "see --rtol. Without a name, it serves no field whose scale is under 10 atol"),
    ]:
        add(option, type=_tolerance, action="append", default=[], metavar="[FIELD=]X", help=purpose)
    add(
        "--along",
        type=shared_options.axis,
        metavar="AXIS",
        help="give figures for each level of this axis",
    )
    add("--plot", type=Path, metavar="FILE", help="draw the errors by level and over the calls")
    add("--function", help="the recorded function whose calls to use, if there are several")
    add("--rank", type=int, help="use one rank's calls")
    shared_options.add_choice_of_calls(parser)
    add("--device", choices=["cpu", "gpu"], help="by default as recorded, or cpu for a file")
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


def _require_fields(wanted: set[str], recording: Recording, indices: Sequence[int]) -> None:
    known: dict[str, None] = {}
    for index in indices:
        if wanted <= known.keys():
            return
        known |= dict.fromkeys(recording._read(index).outputs)
    if unknown := wanted - known.keys():
        raise ValueError(
            f"replay: expected tolerances for the fields {list(known)}, got one for "
            f"{min(unknown)!r}. Correct it."
        )


def _new_figures(
    options: argparse.Namespace, recording: Recording, indices: Sequence[int]
) -> _core.Figures:
    shares, rtols, atols = dict(options.tolerance), dict(options.rtol), dict(options.atol)
    _require_fields({*shares, *rtols, *atols} - {""}, recording, indices)
    figures = _core.Figures()
    for field, share in shares.items():
        figures.tolerance(field, share)
    for field in rtols | atols:
        figures.element_tolerance(field, atols.get(field, 0), rtols.get(field, 1e-7))
    if options.along is not None:
        figures.along(options.along)
    return figures


def _open_model(options: argparse.Namespace) -> tuple[object, str | None]:
    """Return the model, and the device that it is to run on."""
    if not _is_file(options.target):
        return find_function("replay", options.target), options.device
    if options.pdb:
        raise ValueError(f"replay: {options.target} has no Python to debug. Leave out --pdb.")
    return _core.open_model(os.fsencode(options.target)), options.device or "cpu"


def _debug(pdb: Any, *call: Any) -> Any:
    """Make the call, and stop in the model. An audit may run Python code before that."""

    class Debugger(pdb.Pdb):  # type: ignore[misc]
        def stop_here(self, frame: FrameType) -> bool:
            modules = (one.f_globals.get("__name__", "") for one, _ in traceback.walk_stack(frame))
            is_audit = any(name.startswith("viewbridge._usage") for name in modules)
            return not is_audit and super().stop_here(frame)

    return Debugger().runcall(*call)


def _where(index: int, call: StoredCall) -> str:
    run = f" in run {call.run}" if call.run > 1 else ""
    step = f", at step {call.step}" if call.step != -1 else ""
    return f"call {call.number} of rank {call.rank}{run}{step} (--calls {index}:{index + 1})"


def main(options: argparse.Namespace) -> None:
    plot = Plot("replay", options.plot) if options.plot else None
    debugger: Any = importlib.import_module("pdb") if options.pdb else None
    target = options.target
    recording = open_calls(
        "replay", options.recording, target, options.function, rank=options.rank, failed=True
    )
    model, device = _open_model(options)
    indices = shared_options.chosen_calls("replay", recording, options)
    figures, is_file = _new_figures(options, recording, indices), _is_file(target)
    progress, summary = _Progress(len(indices)), Summary(figures)
    for done, index in enumerate(indices, 1):
        call = recording._read(index)
        replay = Replay(call, device, only_views=is_file)
        try:
            summary.add_time(replay.run(target, model), call)
        except (Exception, SystemExit) as error:
            # It may raise as it did when it was recorded.
            if debugger or call.error.partition(":")[0].split(".")[-1] != type(error).__name__:
                traceback.print_exc()
                print(f"FAILED: {target} raised in {_where(index, call)}")
                if call.error:
                    print(f"When recorded, it raised {call.error}")
                if debugger:
                    debugger.post_mortem(error.__traceback__)
                sys.exit(1)
        else:
            for output in replay.outputs():
                summary.add(index, call, output)
        progress.show(done)

    print(summary.text(), flush=True)
    if len(recording.runs) > 1:  # each run counts its calls from 0
        for name, index in summary.worst_calls().items():
            print(f"The worst of {name} is in {_where(index, recording._read(index))}.")
    if plot:
        plot.save(figures.fields(), summary.history())
    failed = summary.failed_calls()
    if not failed:
        print(f"passed: {len(indices)} calls, and each field is within its tolerance")
        sys.exit(0)
    first = min(failed)
    call = recording._read(first)
    print(f"FAILED: {len(failed)} of {len(indices)} calls are past the tolerance")
    print(f"The first is {_where(first, call)}, in {', '.join(failed[first])}", flush=True)
    if debugger:
        Replay(call, device).run(target, model, functools.partial(_debug, debugger))
    sys.exit(1)
