"""Finds a file for a trace that no other run has written, or is about to write."""

import fcntl
import itertools
import os
import re
from pathlib import Path


def open_unused(wanted: Path) -> tuple[Path, int]:
    """Give `wanted`, or else a name such as trace.run2.json beside it, and its descriptor."""
    if wanted.exists() and not wanted.is_file():
        return wanted, os.open(wanted, os.O_WRONLY)  # a pipe or a device holds no earlier run
    path, runs = wanted, itertools.count(2)
    while (descriptor := _claim(path)) is None:
        taken = wanted.resolve() if wanted.is_symlink() else wanted
        stem = re.sub(r"\.run\d+$", "", taken.stem)
        path = taken.with_name(f"{stem}.run{next(runs)}{taken.suffix}")
    return path, descriptor


def _claim(path: Path) -> int | None:
    """Open a new file, or an empty one such as `tempfile` makes."""
    if path.exists() and path.stat().st_size > 0:
        return None
    try:
        descriptor, is_new = os.open(path, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o666), True
    except FileExistsError:
        descriptor, is_new = os.open(path, os.O_RDWR | os.O_CREAT, 0o666), False
    try:
        # It may be empty because another rank has only just made it.
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        is_ours = os.fstat(descriptor).st_size == 0
    except BlockingIOError:
        is_ours = False
    except OSError:  # a file system without locks
        is_ours = is_new
    if is_ours:
        return descriptor
    os.close(descriptor)
    return None
