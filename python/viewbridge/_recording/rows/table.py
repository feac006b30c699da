"""Where each row of a recording is, in memory that grows only with the calls."""

import copy
import itertools
import math
import os
from typing import Any, NamedTuple

import numpy as np

from viewbridge import _core
from viewbridge._recording.layout import Array
from viewbridge._recording.parts import OpenFiles, Part, Source
from viewbridge._recording.reader import StoredSeries, reading
from viewbridge._recording.rows.chunks import Chunks
from viewbridge._recording.rows.fields import Field, Identity, find_fields, read_rows
from viewbridge._recording.stored_call import in_own_type
from viewbridge._recording.values import stored_type

_FACTS = ("run", "rank", "call", "step", "time")
_CALL = np.dtype(
    [(name, "f8" if name == "time" else "i8") for name in (*_FACTS, "series", "place", "rows")]
)


class Block(NamedTuple):
    """The same rows of calls that follow one another in one series."""

    first_call: int
    calls: int
    first_row: int
    rows: int


class _Series(NamedTuple):
    source: Source
    name: str
    fields: dict[Identity, Field]
    chunks: dict[Identity, Chunks | None]
    numbers: dict[Identity, Array]  # of the fields that have only one for each call
    inode: int


def _aligned(shape: tuple[int, ...], dtype: str) -> Array:
    """A narrow row then lies in one line of the cache."""
    memory = np.empty(math.prod(shape) * np.dtype(dtype).itemsize + 64, "u1")
    return np.ndarray(shape, dtype, memory, -memory.ctypes.data % 64)


class Window:
    """Room for rows as the files have them, and for the place of each row's call in the table."""

    def __init__(self, fields: dict[Identity, Field], rows: int) -> None:
        self.owners = np.empty(rows, np.int32)
        self.arrays = {
            identity: _aligned((rows, *(one.shape or ())), stored_type(one.dtype))
            for identity, one in fields.items()
        }


def _chunks_of(series: StoredSeries, field: Field) -> Chunks | None:
    dtype = stored_type(field.dtype)
    return Chunks.of(series.column(field.dataset), field.shape, dtype) if field.axis == 0 else None


def _choose_fields(series: list[_Series], names: list[str] | None) -> dict[Identity, Field]:
    known: dict[Identity, Field] = {}
    for one in series:
        known = one.fields | known
    offered = list(dict.fromkeys(name for _, name in known))
    for name in names or ():
        if series and name not in offered:
            raise ValueError(f"Recording.rows: expected a field among {offered}, got {name!r}.")
    chosen = {}
    for identity, first in known.items():
        name = identity[1]
        forms = [one.fields.get(identity) for one in series]
        is_default = all(form.is_default for form in forms if form)
        if not (is_default if names is None else name in names):
            continue
        shapes = {form.shape if form else "none" for form in forms}
        if len(shapes) > 1 or None in shapes:
            found = "several" if None in shapes else " and ".join(sorted(map(str, shapes)))
            raise ValueError(
                f"Recording.rows: expected rows of one shape for {name} in every call, got "
                f"{found}. Name the other fields with fields=, or choose another axis or one run."
            )
        dtypes = {form.dtype for form in forms if form}
        if len(dtypes) > 1 and "bfloat16" in dtypes:
            raise ValueError(
                f"Recording.rows: expected bfloat16 for {name} in all calls or in none, got "
                f"{sorted(dtypes)}. Name the other fields with fields=, or choose one run."
            )
        dtype = np.result_type(*dtypes).name if len(dtypes) > 1 else first.dtype
        chosen[identity] = first._replace(dtype=dtype)
    return chosen


class RowTable:
    def __init__(
        self, parts: list[Part], files: OpenFiles, axis: int, names: list[str] | None
    ) -> None:
        self._files = files
        self._series: list[_Series] = []
        self._wanted, self._names = names or [], dict[int, str]()
        calls = np.concatenate([np.empty(0, _CALL), *(self._calls_of(one, axis) for one in parts)])
        self._set_calls(calls[calls["rows"] > 0])
        self.fields = _choose_fields([one for one in self._series if one.fields], names)
        sizes = [array.nbytes for array in Window(self.fields, 1).arrays.values()]
        self.row_bytes = sum(sizes) + 24  # for its owner, and its place in a shuffle

    def __len__(self) -> int:
        return int(self._starts[-1])

    def only(self, is_chosen: Array) -> "RowTable":
        table = copy.copy(self)
        table._set_calls(self.calls[is_chosen])
        return table

    def block_of(self, row: int) -> Block:
        call = int(self._starts.searchsorted(row, "right")) - 1
        return Block(call, 1, row - int(self._starts[call]), 1)

    def blocks(self, rows: int) -> Array:
        """Return all the rows in order, as the numbers of blocks that have at most so many."""
        series, place, counts = (self.calls[name] for name in ("series", "place", "rows"))
        is_new = (np.diff(series) != 0) | (np.diff(place) != 1) | (np.diff(counts) != 0)
        edges = [0, *(np.flatnonzero(is_new) + 1).tolist(), len(counts)] if len(counts) else []
        pieces = [np.empty((0, 4), np.int64)]
        for start, stop in itertools.pairwise(edges):
            count = int(counts[start])
            step, height = max(rows // count, 1), -(-count // -(-count // rows))
            call, row = (one.ravel() for one in np.mgrid[start:stop:step, 0:count:height])
            sizes = np.minimum(step, stop - call), np.minimum(height, count - row)
            pieces.append(np.column_stack([call, sizes[0], row, sizes[1]]))
        return np.concatenate(pieces)

    def read(self, block: Block, window: Window, at: int) -> None:
        call, calls, row, rows = block
        stop = at + calls * rows
        series, place = self._series[self._series_of.item(call)], self._places.item(call)
        window.owners[at:stop].reshape(calls, rows).T[...] = np.arange(call, call + calls)
        descriptor = os.open(series.source.path, os.O_RDONLY)
        try:
            is_same_file = os.fstat(descriptor).st_ino == series.inode
            for identity, array in window.arrays.items():
                if identity in series.numbers:
                    values = series.numbers[identity][place : place + calls]
                    array[at:stop].reshape(calls, rows).T[...] = values
                    continue
                field, chunks = series.fields[identity], series.chunks[identity]
                if chunks and is_same_file and field.dtype == self.fields[identity].dtype:
                    into = array[at:stop].reshape(-1).view("u1").data
                    if chunks.read(descriptor, place, row, rows, into):
                        continue
                with reading(series.source.path):
                    stored = self._files.open(series.source).series(series.name)
                    parts = array[at:stop].reshape(calls, rows, *array.shape[1:])
                    read_rows(stored.column(field.dataset), field, place, row, parts)
        finally:
            os.close(descriptor)

    def take(self, window: Window, indices: Array) -> dict[str, Any]:
        """Return a copy of these rows of a window, as a batch."""
        batch: dict[str, Any] = {"inputs": {}, "outputs": {}}
        for identity, field in self.fields.items():
            values = _core.gather(window.arrays[identity], indices)
            batch[identity[0]][identity[1]] = in_own_type(values, field.dtype)
        facts = self._facts.take(_core.gather(window.owners, indices), axis=0)
        batch.update(zip(_FACTS, facts.T, strict=True))
        batch["time"] = batch["time"].view("f8")
        return batch

    def _set_calls(self, calls: Array) -> None:
        self.calls = calls
        self._starts = np.concatenate([[0], calls["rows"].cumsum()])
        self._series_of, self._places = calls["series"], calls["place"]
        self._facts = np.column_stack([calls[name].view("i8") for name in _FACTS])

    def _calls_of(self, part: Part, axis: int) -> Array:
        calls = np.zeros(part.length, _CALL)
        calls["run"], calls["rank"] = part.run, part.rank
        for facts, end in zip(part.series, part.ends, strict=True):
            if facts.has_failed or facts.length == 0:
                continue
            own = calls[end - facts.length : end]
            with reading(part.source.path):
                series = self._files.open(part.source).series(facts.name)
                counts, fields = find_fields(series, axis, self._wanted, self._names)
                for name, column in ("call", "call"), ("step", "host_step"), ("time", "host_time"):
                    own[name] = series.facts(column)
                chunks = {identity: _chunks_of(series, one) for identity, one in fields.items()}
                numbers = {
                    identity: series.column(one.dataset)[:]
                    for identity, one in fields.items()
                    if (one.axis, one.shape) == (None, ())
                }
            if counts is None:
                raise ValueError(
                    f"Recording.rows: expected an array with an axis {axis} in the calls of "
                    f"{facts.function}, got none. Choose another axis."
                )
            own["series"], own["place"] = len(self._series), np.arange(facts.length)
            own["rows"] = counts
            inode = part.source.path.stat().st_ino
            self._series.append(_Series(part.source, facts.name, fields, chunks, numbers, inode))
        return calls if part.order is None else calls[part.order]
