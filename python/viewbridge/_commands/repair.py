"""`python -m viewbridge repair`: finishes what a killed run was writing."""

import argparse
import math
from pathlib import Path

from viewbridge._recording.journal import open_interrupted
from viewbridge._recording.layout import paths_of, queue_of
from viewbridge._recording.leftovers import is_being_written, is_queue_of
from viewbridge._recording.reader import StoredFile, reading
from viewbridge._recording.writing.store import DiskStore


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = (
        "Move the calls that a killed or aborted run left in its queue into its file, and finish "
        "the flush that it was in, so that other HDF5 readers see every call. It prints repaired "
        "or intact for each file."
    )
    parser.add_argument(
        "files", nargs="+", type=Path, metavar="file", help="a recording, or one file of it"
    )


def _repair(path: Path) -> bool:
    if not path.is_file():
        raise ValueError(f"repair: {path} is not a file. Name a recording, as in run.h5.")
    if is_being_written(path):
        raise ValueError(f"repair: {path} is still being written. Wait until its run has ended.")
    with reading(path):
        stored = StoredFile.open(path)  # nothing but a recording is ever written to
        calls = stored.leftovers(path)
        stored.close()
    interrupted = open_interrupted(path, "r+")
    if interrupted:
        with interrupted:
            interrupted.apply_pages()
    if calls:
        store = DiskStore(path, math.inf, None)
        try:
            store.append(calls)
        finally:
            store.close()
    if is_queue_of(path, stored.started):
        queue_of(path).unlink()
    return bool(interrupted or calls)


def main(options: argparse.Namespace) -> None:
    for path in dict.fromkeys(path for whole in options.files for path in paths_of(whole)):
        print(f"{path}: {'repaired' if _repair(path) else 'intact'}")
