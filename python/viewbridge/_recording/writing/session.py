"""Starts this process's recording, when the library asks."""

import atexit
import importlib
import os
import tempfile
import threading
from pathlib import Path
from typing import Any

from viewbridge import _core
from viewbridge._recording.layout import import_h5py
from viewbridge._recording.writing.options import read_options

_starting = threading.Lock()
_writers: list[Any] = []
_left_out: list[str] = []
# The thread that held it may be missing from a child.
os.register_at_fork(after_in_child=lambda: globals().update(_starting=threading.Lock()))


def _is_exiting() -> bool:
    """No new exit handler would run any more, and HDF5 crashes at exit without h5py's."""
    current = threading.current_thread()
    is_waited_for = current is not threading.main_thread() and not current.daemon
    if getattr(threading, "_SHUTTING_DOWN", False) and not is_waited_for and not _writers:
        _core.stop_recording("the first call came while Python was exiting. Make one earlier.")
        return True
    return False


def _refusal(path: Path, error: OSError) -> OSError:
    return OSError(
        f"VIEWBRIDGE_RECORD: cannot write {path}: {error.strerror or error}. "
        "Name a file that can be written, or use off."
    )


def check() -> None:
    """Refuse now what the first call would, which may come hours later."""
    try:
        path = read_options().path
        if not getattr(threading, "_SHUTTING_DOWN", False):
            import_h5py()
    except (ValueError, ImportError) as error:
        raise ValueError(f"VIEWBRIDGE_RECORD: {error}") from None
    try:
        is_folder = path.is_dir() or os.environ["VIEWBRIDGE_RECORD"].endswith("/")
        tempfile.TemporaryFile(dir=next(filter(Path.exists, path.parents))).close()
    except OSError as error:
        raise _refusal(path, error) from None
    if is_folder:
        raise ValueError(
            f"VIEWBRIDGE_RECORD: expected a file, got the folder {path}. Name {path / 'run.h5'}."
        )


def _warn_if_unused() -> None:
    if not _writers:
        _core.stop_recording(f"VIEWBRIDGE_RECORD_FUNCTIONS matches none of {', '.join(_left_out)}.")


def interval_for(function: str, rank: int | None, ranks: int) -> int:
    """Return how many calls of a function pass for each that is saved, or 0 if none is."""
    if _is_exiting():
        return 0
    options = _writers[0].options if _writers else read_options()
    if not options.selects(function):
        if not _left_out:
            atexit.register(_warn_if_unused)
        _left_out.append(function)
        return 0
    with _starting:
        if not _writers:
            writer = importlib.import_module("viewbridge._recording.writing.writer")
            try:
                _writers.append(writer.Writer(options, rank, 1 if rank is None else ranks))
            except OSError as error:
                raise _refusal(options.path, error) from None
    return options.every
