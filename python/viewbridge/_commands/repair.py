"""`python -m viewbridge repair`: finishes the flush that a killed run was in the middle of."""

import argparse
from pathlib import Path

from viewbridge._commands.console import escape_what_cannot_be_encoded
from viewbridge._recording.dataset import Recording
from viewbridge._recording.journal import open_interrupted


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = (
        "Finish the flush that a killed run was in, so that other HDF5 readers can open its "
        "recording. It prints repaired or intact for each file."
    )
    parser.add_argument("files", nargs="+", type=Path, metavar="file", help="a recording")


def main(options: argparse.Namespace) -> None:
    escape_what_cannot_be_encoded()
    for path in options.files:
        Recording(path).close()  # nothing else is ever written to
        file = open_interrupted(path, "r+")
        if file:
            with file:
                file.apply_pages()
        print(f"{path}: {'repaired' if file else 'intact'}")
