"""Files for h5py whose changes take effect all at once, or not at all.

HDF5 updates its metadata in place, so a kill or a full disk between two of its writes can ruin all
that came before. Here, new bytes go straight to the end of the file, where nothing refers to them
yet, and changed pages wait in memory. A commit appends those pages as a journal, copies them into
place, and cuts the journal off.
"""

import contextlib
import errno
import io
import os
import struct
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

PAGE = 4096
_MAGIC = b"vbjrnl01"
_NUMBER = struct.Struct("<Q")
_TRAILER = struct.Struct("<QI8s")  # where the journal starts, its CRC-32, and the magic


def _write_all(descriptor: int, data: Any, offset: int) -> None:
    rest = memoryview(data)
    while rest:
        written = os.pwrite(descriptor, rest, offset)
        rest, offset = rest[written:], offset + written


def _pieces(start: int, stop: int) -> Iterator[tuple[int, slice, slice]]:
    """Yield each page of a range, with its part as a slice of the page and of the range."""
    for number in range(start // PAGE, -(-stop // PAGE)):
        base = number * PAGE
        low, high = max(start, base), min(stop, base + PAGE)
        yield number, slice(low - base, high - base), slice(low - start, high - start)


class PatchedFile(io.RawIOBase):
    """A file as it is with some pages replaced."""

    def __init__(self, file: io.FileIO) -> None:
        self._file = file
        self._position = 0
        self.size = os.fstat(file.fileno()).st_size
        self.pages: dict[int, bytearray] = {}

    def close(self) -> None:
        self._file.close()
        super().close()

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self.size)[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        target = memoryview(buffer).cast("B")
        start, filled = self._position, 0
        while count := os.preadv(self._file.fileno(), [target[filled:]], start + filled):
            filled += count
        target[filled:] = bytes(len(target) - filled)
        for number, of_page, of_target in _pieces(start, start + len(target)):
            if number in self.pages:
                target[of_target] = self.pages[number][of_page]
        self._position += len(target)
        return len(target)

    def apply_pages(self) -> None:
        # With the superblock first and the indexes last, other readers mostly cope with half of it.
        for number in sorted(self.pages, key=lambda number: (number != 0, -number)):
            _write_all(self._file.fileno(), self.pages[number], number * PAGE)
        self._file.truncate(self.size)
        self.pages.clear()


def open_interrupted(path: Path, mode: str = "r") -> PatchedFile | None:
    """Return the file with its journal's pages, if a commit was cut short."""
    file = PatchedFile(io.FileIO(path, mode))
    end = file.size - _TRAILER.size
    if end > 0:
        file.seek(end)
        start, checksum, magic = _TRAILER.unpack(file.read(_TRAILER.size) or b"")
        entry = _NUMBER.size + PAGE
        if magic == _MAGIC and start < end and (end - start) % entry == 0:
            file.seek(start)
            journal = file.read(end - start) or b""
            if zlib.crc32(journal) == checksum:
                for at in range(0, len(journal), entry):
                    (number,) = _NUMBER.unpack_from(journal, at)
                    if number * PAGE < start:
                        file.pages[number] = bytearray(journal[at + _NUMBER.size : at + entry])
                file.size = start
                return file
    file.close()
    return None


class JournaledFile(PatchedFile):
    """HDF5 cannot recover from a failed write, so only `commit` raises."""

    def __init__(self, path: Path, mode: str, limit: float) -> None:
        super().__init__(io.FileIO(path, mode))
        self._path = path
        self._limit = limit
        self._process = os.getpid()
        self._failure: OSError | None = None
        self.committed = self.size
        # No write before this offset goes to the disk.
        self._protected = max(self.size + -self.size % PAGE, PAGE)

    def truncate(self, size: int | None = None) -> int:
        self.size = max(self.size, size or 0)
        return self.size

    def write(self, buffer: Any) -> int:
        data = memoryview(buffer).cast("B")
        start = self._position
        self._position = stop = start + len(data)
        self.size = max(self.size, stop)
        # A forked child flushes HDF5's caches as it exits.
        split = min(max(start, self._protected), stop) if self._is_ours() else stop
        try:
            self._require_room()
            _write_all(self._file.fileno(), data[split - start :], split)
        except OSError as error:
            self._failure = self._failure or error
            self._protected, split = sys.maxsize, stop
        for number, of_page, of_data in _pieces(start, split) if split > start else ():
            if number not in self.pages:
                self.pages[number] = self._stored_page(number)
            self.pages[number][of_page] = data[of_data]
        return len(data)

    def commit(self) -> None:
        descriptor = self._file.fileno()
        self.size += -self.size % PAGE
        if self._failure:
            raise self._failure
        self._require_room()
        for number in self.pages:  # a hole has no room on the disk yet
            _write_all(descriptor, self._stored_page(number), number * PAGE)
        journal = b"".join(_NUMBER.pack(number) + page for number, page in self.pages.items())
        trailer = _TRAILER.pack(self.size, zlib.crc32(journal), _MAGIC)
        _write_all(descriptor, journal + trailer, self.size)
        self.committed = self.size + len(journal) + len(trailer)  # in case the next step fails
        self.apply_pages()
        self.committed = self._protected = self.size

    def abandon(self) -> None:
        """Go back to the last commit, and write no more."""
        self._protected = sys.maxsize
        if self._is_ours():
            with contextlib.suppress(OSError):
                self._file.truncate(self.committed)
                if self.committed == 0:
                    self._path.unlink()

    def _is_ours(self) -> bool:
        return os.getpid() == self._process

    def _require_room(self) -> None:
        if self.size > self._limit:
            raise OSError(errno.EFBIG, f"Reached VIEWBRIDGE_RECORD_LIMIT, {self._limit:.0f} bytes")

    def _stored_page(self, number: int) -> bytearray:
        return bytearray(os.pread(self._file.fileno(), PAGE, number * PAGE).ljust(PAGE, b"\0"))
