"""`viewbridge.Recording`."""

import bisect
import collections
import itertools
import operator
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, SupportsIndex, TypedDict, TypeVar, overload

from viewbridge._recording.parts import OpenFiles, Part, SeriesFacts, find_parts
from viewbridge._recording.reader import reading
from viewbridge._recording.rows import Rows
from viewbridge._recording.rows.table import RowTable
from viewbridge._recording.stored_call import StoredCall

_Self = TypeVar("_Self", bound="Recording")


class RecordedCall(TypedDict):
    """One call of a `Recording`."""

    function: str
    """The model's name, and a suffix such as `#2` if several objects have that name."""
    run: int
    """1 for the first start of the job, and more after each restart."""
    rank: int
    """The MPI rank that made the call."""
    call: int
    """Counts that function's calls in its run, also those that were not saved."""
    step: int
    """What the host gave to `set_step`, or -1."""
    time: float
    """The model time that the host gave to `set_step`, or NaN."""
    seconds: float
    """How long the call took."""
    error: str
    """What the call raised, or an empty string."""
    inputs: dict[str, Any]
    """Each argument before the call, by name, except the `out` ones. Arrays are NumPy's."""
    outputs: dict[str, Any]
    """Each writable array after the call, and `result`."""


def _require_among(kind: str, chosen: Any, known: list[Any]) -> None:
    if chosen is not None and chosen not in known:
        raise ValueError(f"Recording: expected a {kind} among {known}, got {chosen!r}.")


class Recording(Sequence[RecordedCall]):
    """The calls that VIEWBRIDGE_RECORD saved: run by run, then rank by rank, and in order.

    Each call is read when it is indexed. A recording serves as a dataset for PyTorch's
    `DataLoader`, with any kind of worker.

    Args:
        path: What VIEWBRIDGE_RECORD named, for all runs and ranks, or the file of one rank.
        function: Chooses the calls of one name in `functions`. Without its `#2`, a name chooses
            all the objects that have it.
        rank: Chooses the calls of one rank.
        run: Chooses the calls of one run.
        failed: Adds the calls that raised, or during which the process ended.

    Raises:
        FileNotFoundError: No file of that recording exists.
        ValueError: A file is foreign, damaged or of a newer format, or a choice matches nothing.
        ModuleNotFoundError: h5py is not installed.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        function: str | None = None,
        *,
        rank: int | None = None,
        run: int | None = None,
        failed: bool = False,
    ) -> None:
        self._files = OpenFiles()
        parts = find_parts(Path(path).absolute(), rank, self._files)
        _require_among("run", run, sorted({part.run for part in parts}))
        found = dict.fromkeys((one.function, one.object) for part in parts for one in part.series)
        objects = collections.Counter(name for name, _ in found)
        self._titles = {
            (name, number): f"{name}#{number}" if objects[name] > 1 else name
            for name, number in found
        }
        parts = [part for part in parts if run in (None, part.run)]
        _require_among("rank", rank, sorted({part.rank for part in parts}))
        parts = [part for part in parts if rank in (None, part.rank)]
        self.functions: list[str] = list(self._titles.values())
        """The names of all recorded functions, chosen or not."""
        self.runs: list[int] = sorted({part.run for part in parts})
        """The numbers of the chosen runs."""
        self.ranks: list[int] = sorted({part.rank for part in parts})
        """The ranks that have a file in any of those runs."""
        if not any(function in (name, f"{name}#{number}") for name, number in found):
            _require_among("function", function, self.functions)

        def is_chosen(series: SeriesFacts) -> bool:
            names = (None, series.function, f"{series.function}#{series.object}")
            return function in names and (failed or not series.has_failed)

        self._function = function
        self._parts = [
            part.choosing(list(filter(is_chosen, part.series)), self._files) for part in parts
        ]
        self._ends = [0, *itertools.accumulate(part.length for part in self._parts)]

    def __len__(self) -> int:
        return self._ends[-1]

    @overload
    def __getitem__(self, index: SupportsIndex) -> RecordedCall: ...
    @overload
    def __getitem__(self, index: slice) -> list[RecordedCall]: ...
    def __getitem__(self, index: SupportsIndex | slice) -> RecordedCall | list[RecordedCall]:
        if isinstance(index, slice):
            return [self[one] for one in range(len(self))[index]]
        call = self._read(operator.index(index), is_for_replay=False)
        return {
            "function": call.function,
            "run": call.run,
            "rank": call.rank,
            "call": call.number,
            "step": call.step,
            "time": call.time,
            "seconds": call.seconds,
            "error": call.error,
            "inputs": call.inputs,
            "outputs": call.outputs,
        }

    def __repr__(self) -> str:
        where = f"{len(self.runs)} runs on {len(self.ranks)} ranks"
        return f"<Recording of {len(self)} calls in {where}: {self.functions}>"

    def rows(self, axis: int = 0, fields: Iterable[str] | None = None) -> Rows:
        """Return the rows of the chosen calls, such as a climate model's columns, as one dataset.

        A call has as many rows as its outputs have along `axis`. Calls that failed have none.

        Args:
            axis: The axis of each array that counts rows. An array with too few axes, such as a
                surface field, has them along its nearest axis if the extent matches.
            fields: The names of the inputs and outputs to read. By default these are the arrays
                that have the rows, and the numbers. A number, or another array that you name, is
                repeated for each row of its call.

        Raises:
            ValueError: The calls are of several functions, or a field is missing from some calls,
                or the shape of its rows varies.
        """
        chosen = {self._title(one) for part in self._parts for one in part.series if one.length}
        if self._function is None and len(chosen) > 1:
            raise ValueError(
                f"Recording.rows: expected the calls of one function, got {sorted(chosen)}. "
                "Choose one with Recording(path, function)."
            )
        names = [fields] if isinstance(fields, str) else None if fields is None else list(fields)
        return Rows(RowTable(self._parts, self._files, operator.index(axis), names))

    def close(self) -> None:
        """Close the files, as the end of a `with` block does. Reading a call opens them again."""
        self._files.close()

    def __enter__(self: _Self) -> _Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _title(self, series: SeriesFacts) -> str:
        return self._titles[series.function, series.object]

    def _locate(self, index: int) -> tuple[Part, SeriesFacts, int]:
        if not -len(self) <= index < len(self):
            raise IndexError(f"Recording: expected an index below {len(self)}, got {index}.")
        index %= len(self)
        place = bisect.bisect(self._ends, index) - 1
        part = self._parts[place]
        return part, *part.locate(index - self._ends[place])

    def _step_of(self, index: int) -> int:
        """Read no arrays, since a command may choose a few steps from a huge recording."""
        part, series, row = self._locate(index)
        with reading(part.source.path):
            stored = self._files.open(part.source).series(series.name)
            return int(stored.facts("host_step", slice(row, row + 1))[0])

    def _read(self, index: int, is_for_replay: bool = True) -> StoredCall:
        part, series, row = self._locate(index)
        with reading(part.source.path):
            stored = self._files.open(part.source).series(series.name)
            call = StoredCall(stored, row, self._title(series), part.run, part.rank)
        if is_for_replay and call.dropped:
            raise ValueError(
                f"Recording: {part.source.path} lacks {', '.join(call.dropped)}, so its calls "
                "cannot be made again. Keep every variable when you cut it."
            )
        return call
