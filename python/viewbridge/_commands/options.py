"""The types of options that `replay` and `range` share."""

import argparse
import contextlib
import re


def number_from_zero(text: str) -> float:
    with contextlib.suppress(ValueError):
        if float(text) >= 0:
            return float(text)
    raise argparse.ArgumentTypeError(f"expected a number from 0, got {text!r}")


def axis(text: str) -> int:
    if not re.fullmatch(r"[0-7]|-[1-8]", text):
        raise argparse.ArgumentTypeError(f"expected an axis from -8 to 7, got {text!r}")
    return int(text)


def slice_of_calls(text: str) -> slice:
    if not re.fullmatch(r"(-?\d+)?:(-?\d+)?(:[1-9]\d*)?", text):
        raise argparse.ArgumentTypeError(f"expected a slice such as 10:20 or ::5, got {text!r}")
    return slice(*(int(part) if part else None for part in text.split(":")))
