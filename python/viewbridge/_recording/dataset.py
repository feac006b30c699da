"""`viewbridge.Recording`."""

import bisect
import itertools
import operator
import os
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, SupportsIndex, TypedDict, TypeVar, overload

import numpy as np
import numpy.typing as npt

from viewbridge._recording.layout import paths_of_ranks
from viewbridge._recording.reader import StoredCall, StoredFile, reading

_OPEN_FILES = 64
_Self = TypeVar("_Self", bound="Recording")


class RecordedCall(TypedDict):
    function: str
    rank: int
    call: int
    seconds: float
    error: str
    inputs: dict[str, Any]
    outputs: dict[str, Any]


class _Part(NamedTuple):
    """The chosen calls of one file."""

    path: Path
    rank: int
    names: list[str]
    ends: list[int]  # of each of those series, laid end to end
    order: npt.NDArray[np.intp] | None  # of the calls among them, unless there is one series

    def locate(self, index: int) -> tuple[str, int]:
        place = index if self.order is None else int(self.order[index])
        series = bisect.bisect(self.ends, place)
        return self.names[series], place - (self.ends[series - 1] if series else 0)


def _paths_for(path: Path, rank: int | None) -> list[Path]:
    if path.exists():
        return [path]
    paths = paths_of_ranks(path)
    if not paths:
        raise FileNotFoundError(f"Recording: neither {path} nor a file of one of its ranks exists.")
    if rank is not None and rank not in paths:
        raise ValueError(f"Recording: expected a rank among {list(paths)}, got {rank!r}.")
    return list(paths.values()) if rank is None else [paths[rank]]


class Recording(Sequence[RecordedCall]):
    """The calls that VIEWBRIDGE_RECORD saved, rank by rank and in order. Each is read on demand.

    `function` and `rank` choose among them, and `failed` adds those that raised. It serves as a
    dataset for PyTorch's DataLoader, with any kind of worker.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        function: str | None = None,
        *,
        rank: int | None = None,
        failed: bool = False,
    ) -> None:
        self._files: dict[Path, StoredFile] = {}
        self._process = os.getpid()
        self._parts: list[_Part] = []
        self.functions: list[str] = []
        """The names of all recorded functions, chosen or not."""
        whole = Path(path).absolute()
        expected = 0
        for one in _paths_for(whole, rank):
            with reading(one):
                self._parts.append(self._index(one, function, failed))
                expected = max(expected, self._open(one).ranks)
        self.ranks = [part.rank for part in self._parts]
        self._ends = list(itertools.accumulate(sum(part.ends[-1:]) for part in self._parts))
        if rank is not None and self.ranks != [rank]:
            raise ValueError(f"Recording: expected a rank among {self.ranks}, got {rank!r}.")
        if function is not None and function not in self.functions:
            raise ValueError(
                f"Recording: expected a function among {self.functions}, got {function!r}."
            )
        if rank is None and not whole.exists() and len(self.ranks) < expected:
            message = f"Recording: {whole} has files for {len(self.ranks)} of {expected} ranks."
            warnings.warn(message, stacklevel=2)

    def __len__(self) -> int:
        return self._ends[-1]

    @overload
    def __getitem__(self, index: SupportsIndex) -> RecordedCall: ...
    @overload
    def __getitem__(self, index: slice) -> list[RecordedCall]: ...
    def __getitem__(self, index: SupportsIndex | slice) -> RecordedCall | list[RecordedCall]:
        if isinstance(index, slice):
            return [self[one] for one in range(len(self))[index]]
        rank, call = self._read(operator.index(index))
        return {
            "function": call.signature["function"],
            "rank": rank,
            "call": call.number,
            "seconds": call.seconds,
            "error": call.error,
            "inputs": call.inputs,
            "outputs": call.outputs,
        }

    def __repr__(self) -> str:
        return f"<Recording of {len(self)} calls on {len(self.ranks)} ranks: {self.functions}>"

    def close(self) -> None:
        """Close the files. Reading a call opens them again."""
        while self._files:
            self._files.popitem()[1].close()

    def __enter__(self: _Self) -> _Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_files": {}}

    def _read(self, index: int) -> tuple[int, StoredCall]:
        if not -len(self) <= index < len(self):
            raise IndexError(f"Recording: expected an index below {len(self)}, got {index}.")
        index %= len(self)
        place = bisect.bisect(self._ends, index)
        part = self._parts[place]
        name, row = part.locate(index - (self._ends[place - 1] if place else 0))
        with reading(part.path):
            return part.rank, self._open(part.path).series(name).read(row)

    def _open(self, path: Path) -> StoredFile:
        if self._process != os.getpid():  # HDF5's handles do not survive a fork
            self.close()
            self._process = os.getpid()
        if path not in self._files:
            if len(self._files) >= _OPEN_FILES:
                self._files.pop(next(iter(self._files))).close()
            self._files[path] = StoredFile(path)
        return self._files[path]

    def _index(self, path: Path, function: str | None, failed: bool) -> _Part:
        file = self._open(path)
        names = []
        for name in file.names:
            signature = file.series(name).signature
            if signature["function"] not in self.functions:
                self.functions.append(signature["function"])
            if function in (None, signature["function"]) and (failed or not signature["failed"]):
                names.append(name)
        ends = list(itertools.accumulate(len(file.series(name)) for name in names))
        order = None
        if len(names) > 1:
            order = np.concatenate([file.series(one).column("order")[:] for one in names]).argsort()
            if len(order) != ends[-1]:
                raise ValueError("its datasets differ in length")
        return _Part(path, file.rank, names, ends, order)
