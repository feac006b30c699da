"""What `Recording.rows` returns."""

import functools
import operator
from collections.abc import Iterator, Sequence
from typing import Any, SupportsIndex

import numpy as np

from viewbridge._recording.layout import Array
from viewbridge._recording.rows.batches import Batches, in_order
from viewbridge._recording.rows.moments import Moments
from viewbridge._recording.rows.table import RowTable, Window

Figures = dict[str, dict[str, Array]]
_SCAN_BYTES = 32 << 20


def _row_of(batch: dict[str, Any], index: int) -> dict[str, Any]:
    return {
        name: _row_of(values, index) if isinstance(values, dict) else values[index]
        for name, values in batch.items()
    }


class Rows:
    """The rows of a recording's calls, over all of its ranks and runs. They stay on the disk.

    `rows[i]` is a dict with `inputs` and `outputs`, each a dict of arrays by name, and with the
    `run`, `rank`, `call`, `step` and `time` of its call. A slice or a list of indices gives a
    batch, in which each of those has a first axis of rows.

    It serves as a dataset for PyTorch's `DataLoader`, with any kind of worker. That reads each row
    by itself, so `batches` is many times as fast.
    """

    def __init__(self, table: RowTable) -> None:
        self._table = table

    def __len__(self) -> int:
        return len(self._table)

    def __getitem__(self, index: SupportsIndex | slice | Sequence[int] | Array) -> dict[str, Any]:
        if isinstance(index, slice):
            return self._batch(range(len(self))[index])
        if np.ndim(index) == 0:  # type: ignore[arg-type]
            return _row_of(self._batch([index]), 0)
        return self._batch(index)

    def __getitems__(self, indices: Sequence[int]) -> list[dict[str, Any]]:
        batch = self._batch(indices)  # a DataLoader asks for all the rows of a batch at once
        return [_row_of(batch, at) for at in range(len(indices))]

    def __iter__(self) -> Iterator[dict[str, Any]]:
        for batch in self._scan():
            for index in range(len(batch["call"])):
                yield _row_of(batch, index)

    def __repr__(self) -> str:
        names = list(dict.fromkeys(name for _, name in self._table.fields))
        return f"<{len(self)} rows of {len(self._table.calls)} calls: {names}>"

    def batches(
        self, size: int, *, shuffle: bool = True, seed: int | None = None, buffer: int = 256 << 20
    ) -> Batches:
        """Return an iterable of batches, which gives every row once in each epoch.

        It fills a buffer with blocks from all over the recording, and shuffles the rows in that
        buffer. Each epoch has a new order. For workers, import PyTorch first and use
        `DataLoader(batches, batch_size=None, num_workers=4)`; they share out the rows.

        Args:
            size: The rows in a batch. One batch of an epoch may have fewer.
            shuffle: Without it, rows come in order, except from several workers.
            seed: Fixes the orders. With workers, they also depend on `torch.manual_seed`.
            buffer: The bytes of rows that each worker holds at a time.
        """
        for name, value in ("size", size), ("buffer", buffer):
            if operator.index(value) < 1:
                raise ValueError(f"Rows.batches: expected a positive {name}, got {value}.")
        return Batches(self._table, size, shuffle, seed, buffer)

    def split(
        self, fraction: float | None = None, *, time: float | None = None, step: int | None = None
    ) -> tuple["Rows", "Rows"]:
        """Return the earlier rows and the later ones. Give one of the three arguments.

        The rows of one moment stay together, on all ranks, and also if a restart repeats that
        moment. A fraction goes by model time, or without one by step, or else by run and call.

        Args:
            fraction: About this share of the rows is in the earlier part.
            time: The later part starts at this model time.
            step: The later part starts at this step.
        """
        if sum(one is not None for one in (fraction, time, step)) != 1:
            raise ValueError("Rows.split: expected one of a fraction, time= and step=. Give one.")
        calls = self._table.calls
        is_known = {"time": ~np.isnan(calls["time"]), "step": calls["step"] != -1}
        if fraction is None:
            name, edge = ("step", step) if time is None else ("time", time)
            if not is_known[name].any() and len(calls):
                raise ValueError(
                    f"Rows.split: expected calls with a {name}, got none. Have the host call "
                    "set_step, or give a fraction."
                )
            is_later = is_known[name] & (calls[name] >= edge)
        elif 0 <= fraction <= 1:
            name = next((name for name, known in is_known.items() if known.any()), "call")
            is_later = self._is_past(fraction, name)
        else:
            raise ValueError(f"Rows.split: expected a fraction from 0 to 1, got {fraction}.")
        return Rows(self._table.only(~is_later)), Rows(self._table.only(is_later))

    def mean(self) -> Figures:
        """Return each real field's mean, as `mean()["inputs"][name]`, in the shape of one row.

        It leaves out NaN and infinity. One pass over the rows serves `std`, `min` and `max` too.
        """
        return self._figures("mean")

    def std(self) -> Figures:
        """Return each field's standard deviation, in the form of `mean`. A constant's is 0."""
        return self._figures("std")

    def min(self) -> Figures:
        """Return each field's least finite values, in the form of `mean`."""
        return self._figures("min")

    def max(self) -> Figures:
        """Return each field's greatest finite values, in the form of `mean`."""
        return self._figures("max")

    def _batch(self, indices: Any) -> dict[str, Any]:
        window = Window(self._table.fields, len(indices))
        for at, index in enumerate(map(operator.index, indices)):
            if not -len(self) <= index < len(self):
                raise IndexError(f"Rows: expected an index below {len(self)}, got {index}.")
            self._table.read(self._table.block_of(index % len(self)), window, at)
        return self._table.take(window, np.arange(len(indices)))

    def _scan(self) -> Iterator[dict[str, Any]]:
        rows = max(_SCAN_BYTES // 32 // self._table.row_bytes, 1)
        return in_order(self._table, rows, _SCAN_BYTES)

    def _is_past(self, fraction: float, name: str) -> Array:
        """Calls from before the host's first `set_step` are the earliest."""
        calls = self._table.calls
        moments = np.nan_to_num(calls[name], nan=-np.inf)
        if name == "call":
            moments = moments + calls["run"] * (moments.max(initial=0) + 1)
        places = np.unique(moments, return_inverse=True)[1]
        earlier = np.concatenate([[0], np.bincount(places, calls["rows"]).cumsum()])
        return np.asarray(places >= np.abs(earlier - fraction * len(self)).argmin())

    @functools.cached_property
    def _moments(self) -> dict[tuple[str, str], Moments]:
        moments = {
            identity: Moments(field.shape or ())
            for identity, field in self._table.fields.items()
            if not field.dtype.startswith("complex")
        }
        for batch in self._scan():
            for (side, name), one in moments.items():
                one.add(batch[side][name])
        return moments

    def _figures(self, figure: str) -> Figures:
        figures: Figures = {"inputs": {}, "outputs": {}}
        for (side, name), moments in self._moments.items():
            figures[side][name] = moments.figure(figure)
        return figures
