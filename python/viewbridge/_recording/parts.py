"""The files that make up a recording, by run and rank, and the calls that are chosen from each."""

import bisect
import collections
import itertools
import os
import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np

from viewbridge._recording.layout import Array, FileName, files_of
from viewbridge._recording.reader import EmptyFileError, StoredFile, reading

_OPEN_FILES = 64


class Source(NamedTuple):
    path: Path
    is_queue: bool = False  # the calls that a kill left beside the file


class OpenFiles:
    """It keeps a few open. A copy, or a forked child, opens its own."""

    def __init__(self) -> None:
        self._files: dict[Source, StoredFile] = {}
        self._process = os.getpid()

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return OpenFiles, ()

    def open(self, source: Source) -> StoredFile:
        if self._process != os.getpid():  # HDF5's handles do not survive a fork
            self.close()
            self._process = os.getpid()
        file = self._files.pop(source, None)
        if file is None and source.is_queue:
            main = self.open(Source(source.path))
            file = main.with_only(main.leftovers(source.path))
        self._files[source] = file = file or StoredFile.open(source.path)
        if len(self._files) > _OPEN_FILES:
            self._files.pop(next(iter(self._files))).close()
        return file

    def close(self) -> None:
        while self._files:
            self._files.popitem()[1].close()


class SeriesFacts(NamedTuple):
    name: str
    function: str
    object: int
    has_failed: bool
    length: int


class Part(NamedTuple):
    """Calls of one file."""

    source: Source
    run: int
    rank: int
    series: list[SeriesFacts]
    ends: list[int]  # of each of those, laid end to end
    order: Array | None = None  # of the calls among them, unless there is one series

    @property
    def length(self) -> int:
        return sum(self.ends[-1:])

    def locate(self, index: int) -> tuple[SeriesFacts, int]:
        place = index if self.order is None else int(self.order[index])
        series = bisect.bisect(self.ends, place)
        return self.series[series], place - (self.ends[series - 1] if series else 0)

    def choosing(self, series: list[SeriesFacts], files: OpenFiles) -> "Part":
        order = None
        if len(series) > 1:
            with reading(self.source.path):
                file = files.open(self.source)
                orders = [file.series(one.name).facts("order") for one in series]
            order = np.concatenate(orders).argsort(kind="stable")
        ends = list(itertools.accumulate(one.length for one in series))
        return self._replace(series=series, ends=ends, order=order)


def _series_in(file: StoredFile) -> list[SeriesFacts]:
    def facts(name: str) -> SeriesFacts:
        series = file.series(name)
        function, number = series.signature["function"], series.signature.get("object", 1)
        return SeriesFacts(name, function, number, series.signature["failed"], len(series))

    return list(map(facts, file.names))


def _names_for(whole: Path, rank: int | None) -> list[FileName]:
    names = files_of(whole)
    if not names:
        raise FileNotFoundError(
            f"Recording: neither {whole} nor a file of one of its runs or ranks exists."
        )
    chosen = [name for name in names if rank is None or name.rank in (rank, None)]
    if not chosen:
        ranks = sorted({name.rank or 0 for name in names})
        raise ValueError(f"Recording: expected a rank among {ranks}, got {rank!r}.")
    return chosen


class _Run(NamedTuple):
    """The ranks of a run agree on all of this."""

    number: int
    has_ranks: bool
    ranks: int
    launch: str


def find_parts(whole: Path, rank: int | None, files: OpenFiles) -> list[Part]:
    """Return every call, run by run and then rank by rank. None is chosen yet."""
    names = _names_for(whole, rank)
    runs: dict[_Run, list[Part]] = collections.defaultdict(list)
    for name in names:
        path = name.path(whole)
        with reading(path):
            try:
                file = files.open(Source(path))
            except EmptyFileError as error:
                if len(names) == 1:
                    raise
                warnings.warn(f"Recording: {path} {error} It is left out.", stacklevel=3)
                continue
            run = _Run(max(name.run, file.run), name.rank is not None, file.ranks, file.launch)
            runs[run].append(Part(Source(path), 0, file.rank, _series_in(file), []))
            if file.leftovers(path):
                queue = Source(path, is_queue=True)
                runs[run].append(Part(queue, 0, file.rank, _series_in(files.open(queue)), []))
    parts, number = [], 0
    for run, found in sorted(runs.items(), key=lambda item: item[0].number):
        number = max(number + 1, run.number)  # two that share a number are still kept apart
        parts += [part._replace(run=number) for part in found]
        count = len({part.rank for part in found})
        if rank is None and run.has_ranks and count < run.ranks:
            message = f"Recording: {whole} has files for {count} of {run.ranks} ranks"
            warnings.warn(f"{message} in run {number}.", stacklevel=3)
    return parts
