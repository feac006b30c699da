"""One rank's file while it is being written."""

import contextlib
import itertools
import time
from collections.abc import Hashable
from pathlib import Path
from typing import Any

from viewbridge import _core
from viewbridge._recording.journal import PAGE, JournaledFile
from viewbridge._recording.layout import FORMAT, VERSION, import_h5py
from viewbridge._recording.series import Series
from viewbridge._recording.signature import Call, Names, flatten

FLUSH_SECONDS = 0.25
_OPEN_SIGNATURES = 64


class Store:
    def __init__(self, path: Path, limit: float, rank: int, ranks: int) -> None:
        self._limit = limit
        self._disk = JournaledFile(path, limit)
        # The oldest format has no "open for writing" flag, which a kill would leave set.
        self._file = import_h5py().File(
            self._disk,
            "w",
            libver=("earliest", "v108"),
            rdcc_nbytes=0,
            alignment_threshold=16 * PAGE,
            alignment_interval=PAGE,
        )
        self._file.attrs.update(
            format=FORMAT,
            format_version=VERSION,
            viewbridge_version=_core.__version__,
            rank=rank,
            ranks=ranks,
        )
        self._names = Names()
        self._series: dict[Hashable, list[Series]] = {}
        self._unflushed_bytes = 0
        self._flush_time = time.monotonic()
        self._written = 0
        self.flushed = 0

    def allowance(self) -> float:
        """Return the bytes to add before the next flush, all of which a full disk would lose."""
        size = self._disk.committed
        return min(size / 2, (self._limit - size) / 4) - self._unflushed_bytes

    def append(self, calls: list[Call]) -> None:
        batches: dict[Series, tuple[list[Call], list[list[Any]]]] = {}
        for call in calls:
            key, leaves = flatten(call)
            known = self._series.setdefault(key, [])
            series = next((one for one in known if one.fits(leaves)), None)
            if series is None:
                group = self._file.create_group(self._names.claim(call.function))
                known.append(series := Series(group, call, leaves))
            batch = batches.setdefault(series, ([], []))
            batch[0].append(call)
            batch[1].append(leaves)
            self._unflushed_bytes += call.nbytes
        for series, batch in batches.items():
            series.append(*batch)
        self._written += len(calls)

    def is_due(self) -> bool:
        return self.allowance() <= 0 or time.monotonic() - self._flush_time >= FLUSH_SECONDS

    def flush(self) -> None:
        if self._written > self.flushed:
            for series in itertools.chain(*self._series.values()):
                series.flush()
            while len(self._series) > _OPEN_SIGNATURES:
                del self._series[next(iter(self._series))]
            self._file.flush()
            self._disk.commit()
        self.flushed, self._unflushed_bytes = self._written, 0
        self._flush_time = time.monotonic()

    def close(self) -> None:
        """Leave the file as the last flush made it."""
        self._disk.abandon()
        with self._disk, contextlib.suppress(Exception):
            self._file.close()
