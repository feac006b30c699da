"""The calls that a killed process left in its queue. src/record/spool.cpp writes that file."""

import contextlib
import fcntl
import mmap
import struct
from collections.abc import Callable, Iterator
from pathlib import Path

from viewbridge._recording.layout import queue_of
from viewbridge._recording.values import SLOT, Call, Decoder

_SEGMENT = struct.Struct("=8sqQ40x")  # the magic, the `started` of its recording, and its size
_MAGIC = b"vbqueue1"
_START, _END = 1, 2
_UNDER_WAY = 1 << 52


def is_being_written(path: Path) -> bool:
    with contextlib.suppress(OSError), queue_of(path).open("rb") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def is_queue_of(path: Path, owner: int) -> bool:
    """Whether the file has a queue, and not one that an earlier file of its name has left."""
    with contextlib.suppress(FileNotFoundError), queue_of(path).open("rb") as file:
        header = file.read(_SEGMENT.size).ljust(_SEGMENT.size, b"\0")
        return _SEGMENT.unpack(header)[:2] in ((_MAGIC, owner), (bytes(8), 0))
    return False


def _slots(data: memoryview, owner: int) -> Iterator[memoryview]:
    end = 0
    while end + _SEGMENT.size <= len(data):
        magic, started, size = _SEGMENT.unpack_from(data, end)
        if (magic, started) != (_MAGIC, owner) or size == 0:
            return
        at, end = end + _SEGMENT.size, end + size
        if end > len(data):
            raise OSError("truncated file")
        while size := SLOT.unpack_from(data, at)[0]:
            yield data[at : at + size]
            at += size


def read_leftovers(path: Path, owner: int, first: Callable[[], int]) -> list[Call]:
    """Return those that the file lacks, whose order is `first()` or more."""
    queue = queue_of(path)
    if not queue.is_file() or queue.stat().st_size == 0 or is_being_written(path):
        return []
    with queue.open("rb") as file:
        data = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    entries: dict[int, dict[int, memoryview]] = {_START: {}, _END: {}}
    for slot in _slots(data, owner):
        _, kind, serial, *_ = SLOT.unpack_from(slot)
        if kind in entries:
            entries[kind][serial] = slot
    decoder = Decoder()
    calls = [
        decoder.call(start, entries[_END].get(serial))
        for serial, start in sorted(entries[_START].items())
    ]
    # Those that were under way come last, and never depend on `saved`, so that a repair which is
    # cut short does not add them twice.
    under_way = [call for call in calls if call.order < 0]
    calls += [call._replace(order=order) for order, call in enumerate(under_way, _UNDER_WAY)]
    saved = first()
    return sorted((call for call in calls if call.order >= saved), key=lambda call: call.order)
