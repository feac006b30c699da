"""`python -m viewbridge figures`: merges what a shadow or a guard saved on each rank."""

import argparse
import sys
from pathlib import Path

from viewbridge import _core
from viewbridge._commands.plot import Plot


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = (
        "Add up the figures that a shadow or a guard saved, over any ranks and runs, and print "
        "them. The exit status is 1 if the model failed its shadow."
    )
    parser.add_argument("files", nargs="+", type=Path, metavar="file", help="from Figures::save")
    parser.add_argument("--plot", type=Path, metavar="FILE", help="draw each field's errors")


def _unpack(text: bytes, context: str) -> _core.Figures:
    try:
        return _core.Figures.unpack(text)
    except _core.ConversionError as error:
        raise ValueError(f"{context}: {error}") from None


def main(options: argparse.Namespace) -> None:
    plot = Plot("figures", options.plot) if options.plot else None
    texts = {path.resolve(): path.read_bytes() for path in options.files}
    for path, text in texts.items():
        _unpack(text, f"figures: {path}")
    figures = _unpack(b"\n".join(texts.values()), "figures")
    print(figures.report(), end="", flush=True)
    if plot:
        plot.save(figures.fields())
    sys.exit(1 if figures.has_failed() else 0)
