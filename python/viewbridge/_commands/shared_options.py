"""The options that `replay` and `range` share."""

import argparse
import contextlib
import re
from collections.abc import Sequence

from viewbridge._recording.dataset import Recording


def number_from_zero(text: str) -> float:
    with contextlib.suppress(ValueError):
        if float(text) >= 0:
            return float(text)
    raise argparse.ArgumentTypeError(f"expected a number from 0, got {text!r}")


def axis(text: str) -> int:
    if not re.fullmatch(r"[0-7]|-[1-8]", text):
        raise argparse.ArgumentTypeError(f"expected an axis from -8 to 7, got {text!r}")
    return int(text)


def _slice_of_calls(text: str) -> slice:
    if not re.fullmatch(r"(-?\d+)?:(-?\d+)?(:[1-9]\d*)?", text):
        raise argparse.ArgumentTypeError(f"expected a slice such as 10:20 or ::5, got {text!r}")
    return slice(*(int(part) if part else None for part in text.split(":")))


def _range_of_steps(text: str) -> range:
    found = re.fullmatch(r"(\d*):(\d*)", text)
    if not found:
        raise argparse.ArgumentTypeError(f"expected steps such as 100:200 or 100:, got {text!r}")
    return range(int(found[1] or 0), int(found[2] or 2**63))


def add_choice_of_calls(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--calls",
        type=_slice_of_calls,
        default=slice(None),
        help="a slice of the calls, such as 10:20. They are in order of run, and then of rank",
    )
    parser.add_argument(
        "--steps",
        type=_range_of_steps,
        metavar="FIRST:END",
        help="on every rank, the calls from the host's step FIRST to just before END",
    )


def chosen_calls(command: str, recording: Recording, options: argparse.Namespace) -> Sequence[int]:
    indices: Sequence[int] = range(len(recording))[options.calls]
    if options.steps is not None:
        indices = [index for index in indices if recording._step_of(index) in options.steps]
    if not indices:
        remedy = "--calls" if options.steps is None else "--steps, and have the host call set_step"
        raise ValueError(
            f"{command}: none of the {len(recording)} calls is chosen. Widen {remedy}."
        )
    return indices
