"""Reads rows straight from a dataset's chunks, since HDF5 takes longer to plan a read than that."""

import math
import os
from typing import Any

import numpy as np


class Chunks:
    """Where a dataset's chunks are in its file. Its axes are the calls, the rows and the rest."""

    def __init__(self, dataset: Any) -> None:
        self._calls, self._rows, *rest = dataset.chunks
        self._row_bytes = math.prod(rest) * dataset.dtype.itemsize
        counts = (-(-dataset.shape[0] // self._calls), -(-dataset.shape[1] // self._rows))
        self._offsets = np.zeros(counts, np.int64)

        def note(chunk: Any) -> None:
            call, row, *_ = chunk.chunk_offset
            self._offsets[call // self._calls, row // self._rows] = chunk.byte_offset

        dataset.id.chunk_iter(note)

    @classmethod
    def of(cls, dataset: Any, shape: tuple[int, ...] | None, dtype: str) -> "Chunks | None":
        """Return None unless the file has rows of that shape and type as memory would."""
        is_plain = (
            not isinstance(dataset, np.ndarray)
            and dataset.chunks is not None
            and dataset.chunks[2:] == dataset.shape[2:] == shape
            and dataset.dtype == dtype
            and dataset.id.get_create_plist().get_nfilters() == 0
            and (dataset.file.driver, dataset.file.userblock_size) == ("sec2", 0)
            and hasattr(dataset.id, "chunk_iter")  # which HDF5 1.10.10 and 1.12.3 added
        )
        return cls(dataset) if is_plain else None

    def read(self, descriptor: int, call: int, first_row: int, rows: int, into: memoryview) -> bool:
        """Fill `into` with those rows of that call and the next. False if a chunk is missing."""
        row, stop, done = first_row, first_row + rows, 0
        while done < len(into):
            (across, calls_in), (down, rows_in) = divmod(call, self._calls), divmod(row, self._rows)
            count = min(self._rows - rows_in, stop - row)
            is_whole = rows == count == self._rows  # so the chunk's next call follows at once
            calls = self._calls - calls_in if is_whole else 1
            piece = into[done : done + calls * count * self._row_bytes]
            start = self._offsets.item(across, down)
            offset = start + (calls_in * self._rows + rows_in) * self._row_bytes
            if start == 0 or os.preadv(descriptor, [piece], offset) != len(piece):
                return False
            done += len(piece)
            call, row = (call + calls, first_row) if row + count == stop else (call, row + count)
        return True
