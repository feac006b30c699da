"""An HDF5 dataset with a row for each call."""

import math
from typing import Any

import numpy as np

from viewbridge._recording.layout import Array, import_h5py

_SMALL_CHUNK = 1 << 15
_LARGE_CHUNK = 1 << 22


def _chunk_for(shape: tuple[int, ...], itemsize: int) -> tuple[int, ...]:
    """Gather small arrays from several calls, and split large ones evenly."""
    extents = [max(extent, 1) for extent in shape]
    for axis, extent in enumerate(extents):
        parts = -(-math.prod(extents) * itemsize // _LARGE_CHUNK)
        extents[axis] = -(-extent // parts)
    return (min(max(_SMALL_CHUNK // (math.prod(extents) * itemsize), 1), 256), *extents)


def create_column(group: Any, name: str, dtype: Any, shape: tuple[int, ...] = ()) -> Any:
    chunk = _chunk_for(shape, np.dtype(dtype).itemsize)
    return group.create_dataset(
        name, (0, *shape), dtype, maxshape=(None,) * len(chunk), chunks=chunk, track_times=False
    )


class Column:
    """It grows on every axis, as arrays do between calls."""

    def __init__(self, dataset: Any) -> None:
        self.dataset = dataset
        self.shape: tuple[int, ...] = dataset.shape[1:]
        self._dtype, self._chunk, self._rows = dataset.dtype, dataset.chunks, len(dataset)

    def append_values(self, values: list[Any]) -> None:
        self._write(self._grow(len(values)), 0, np.array(values, self._dtype))

    def append(self, arrays: list[Array]) -> None:
        shapes = {array.shape for array in arrays}
        self.shape = tuple(map(max, zip(self.shape, *shapes, strict=True)))
        start = self._grow(len(arrays))
        if self._chunk[0] > 1 and len(shapes) == 1:
            self._write(start, 0, np.array(arrays))
            return
        for row, array in enumerate(arrays, start):
            done = 0
            # HDF5 copies what it is given once more, unless that is a whole chunk.
            if self._chunk[0] == 1 and array.shape[1:] == self._chunk[2:]:
                step, corner = self._chunk[1], (0,) * (array.ndim - 1)
                while done + step <= len(array):
                    part = array[done : done + step]
                    self.dataset.id.write_direct_chunk((row, done, *corner), part)
                    done += step
            if done == 0 or done < len(array):
                self._write(row, done, array[None, done:] if done else array[None])

    def _grow(self, rows: int) -> int:
        self._rows += rows
        self.dataset.id.set_extent((self._rows, *self.shape))
        return self._rows - rows

    def _write(self, row: int, offset: int, block: Array) -> None:
        if block.size:
            space = self.dataset.id.get_space()
            space.select_hyperslab((row, offset, *[0] * block.ndim)[: block.ndim], block.shape)
            self.dataset.id.write(import_h5py().h5s.create_simple(block.shape), space, block)
