"""Epochs over rows, which read the files in large blocks and shuffle the rows in a buffer."""

import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

from viewbridge._recording.rows.table import Block, RowTable, Window

_BLOCKS_IN_BUFFER = 64


class Batches:
    """What `Rows.batches` returns. Each iteration is one epoch, and `len` counts its batches."""

    def __init__(
        self, table: RowTable, size: int, shuffle: bool, seed: int | None, buffer: int
    ) -> None:
        self._table, self._size, self._shuffles = table, size, shuffle
        self._seed = np.random.SeedSequence(seed).entropy
        self._epoch = 0
        self._capacity = max(buffer // table.row_bytes // size, 1)  # in batches
        self._block_rows = max(self._capacity * size // _BLOCKS_IN_BUFFER, 1)
        # A DataLoader asks for this base class, but importing PyTorch would take seconds.
        if data := sys.modules.get("torch.utils.data"):
            data.IterableDataset.register(Batches)

    def __len__(self) -> int:
        return -(-len(self._table) // self._size)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        data = sys.modules.get("torch.utils.data")
        worker = data.get_worker_info() if data else None
        self._epoch += 1
        if worker is None:
            return self._share([self._seed, self._epoch], 0, 1)
        # A worker may get a new copy of this for each epoch, and then the loader's seed is new.
        seed = [self._seed, self._epoch, worker.seed - worker.id]
        return self._share(seed, worker.id, worker.num_workers)

    def _share(self, seed: list[Any], worker: int, workers: int) -> Iterator[dict[str, Any]]:
        """All workers put the blocks in one order, and take turns at its stretches."""
        table, size = self._table, self._size
        blocks = table.blocks(self._block_rows)
        # One shuffle of the buffer serves every stretch, since each has other blocks.
        places = np.arange(min(self._capacity * size, len(table)))
        if self._shuffles:
            generator = np.random.default_rng(seed)
            blocks = blocks[generator.permutation(len(blocks))]
            generator.shuffle(places)
        starts = np.concatenate([[0], (blocks[:, 1] * blocks[:, 3]).cumsum()])
        stretches = -(-len(self) // (self._capacity * workers)) * workers
        most = min((self._capacity * size) + (2 * self._block_rows), len(table))
        window = Window(table.fields, most)
        for stretch in range(worker, stretches, workers):
            low, high = (
                min(len(self) * edge // stretches * size, len(table))
                for edge in (stretch, stretch + 1)
            )
            first, last = starts.searchsorted(low, "right") - 1, starts.searchsorted(high)
            for at in range(first, last):
                table.read(Block(*blocks[at].tolist()), window, int(starts[at] - starts[first]))
            order = places[places < high - low]
            order += low - starts[first]
            for at in range(0, len(order), size):
                yield table.take(window, order[at : at + size])


def in_order(table: RowTable, size: int, buffer: int) -> Iterator[dict[str, Any]]:
    """Yield every row, even inside a DataLoader's worker."""
    return Batches(table, size, False, 0, buffer)._share([], 0, 1)
