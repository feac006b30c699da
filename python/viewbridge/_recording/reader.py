"""Reads one rank's file, which may come from anywhere."""

import contextlib
import functools
import importlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from viewbridge._recording.journal import open_interrupted
from viewbridge._recording.layout import FORMAT, VERSION, Node, import_h5py, leaves_of

_SUPERBLOCK = 96
_INDEX_CACHE = 1 << 18
_OPEN_SERIES = 64
_BUILT_IN_FILTERS = {1, 2, 3}  # any other makes HDF5 load a plugin


class _RefusalError(ValueError):
    pass


@contextlib.contextmanager
def reading(path: Path) -> Iterator[None]:
    """Put the file's name, and the cause, in whatever goes wrong."""
    try:
        yield
    except _RefusalError as refusal:
        raise ValueError(f"Recording: {path} {refusal}") from None
    except (FileNotFoundError, PermissionError, IsADirectoryError):
        raise
    except (OSError, LookupError, TypeError, ValueError, RuntimeError, AttributeError) as error:
        if "truncated file" in str(error):
            cause = "is truncated: it is shorter than its header says. Copy it again."
        elif "signature not found" in str(error):
            cause = "is not an HDF5 file. Name one that VIEWBRIDGE_RECORD made."
        else:
            cause = f"is damaged: {error!r}"
        raise ValueError(f"Recording: {path} {cause}") from error


def _member(group: Any, name: str) -> Any:
    h5py = import_h5py()
    if "/" in name or not isinstance(group.get(name, getlink=True), h5py.HardLink | None):
        raise _RefusalError(f"has a link as {name!r}, and links are never followed.")
    member = group[name]
    if isinstance(member, h5py.Dataset):
        plan = member.id.get_create_plist()
        if plan.get_layout() == h5py.h5d.VIRTUAL or plan.get_external_count():
            raise _RefusalError(f"keeps {name!r} in other files, which are never opened.")
        if {plan.get_filter(at)[0] for at in range(plan.get_nfilters())} - _BUILT_IN_FILTERS:
            raise _RefusalError(f"needs a plugin for {name!r}. Use gzip, or no compression.")
    return member


class StoredSeries:
    """The calls that have one signature."""

    def __init__(self, group: Any) -> None:
        self._group = group
        self._columns: dict[str, Any] = {}
        self.signature: Node = json.loads(group.attrs["signature"])
        self.inputs = leaves_of(self.signature["arguments"]) + leaves_of(self.signature["keywords"])
        self.results = leaves_of(self.signature["result"])

    def __len__(self) -> int:
        return len(self.column("call"))

    def column(self, name: str) -> Any:
        if name not in self._columns:
            self._columns[name] = _member(self._group, name)
        return self._columns[name]

    def read(self, row: int) -> "StoredCall":
        return StoredCall(self, row)


class StoredCall:
    """One call's values, by the names of their datasets."""

    def __init__(self, series: StoredSeries, row: int) -> None:
        self.signature = series.signature
        self.number = int(series.column("call")[row])
        self.seconds = float(series.column("seconds")[row])
        self.error: str = series.column("error")[row].decode() if self.signature["failed"] else ""
        self.strides: dict[str, tuple[int, ...]] = {}
        self.inputs: dict[str, Any] = {}
        self.outputs: dict[str, Any] = {}
        geometry = functools.cache(lambda: series.column("geometry")[row].tolist())
        for nodes, values in (series.inputs, self.inputs), (series.results, self.outputs):
            for node in nodes:
                name = node["name"]
                if node["kind"] == "array":
                    at, rank = node["geometry"], node["rank"]
                    entries = geometry()[at : at + 2 * rank] if rank else []
                    shape, self.strides[name] = tuple(entries[:rank]), tuple(entries[rank:])
                    values[name] = _array(series.column(name), row, shape, node["dtype"])
                    if node["after"] is not None:
                        after = series.column(node["after"])
                        self.outputs[name] = _array(after, row, shape, node["dtype"])
                elif node["kind"] != "unrecorded":
                    values[name] = _value(series.column(name)[row], node["kind"])


def _array(column: Any, row: int, shape: tuple[int, ...], dtype: str) -> Any:
    array = np.asarray(column[(row, *map(slice, shape))])
    if array.shape != shape or array.dtype.kind not in "iufc":
        raise ValueError(f"expected numbers of shape {shape}, got {array.dtype}{array.shape}")
    if dtype == "bfloat16":
        return array.view(importlib.import_module("ml_dtypes").bfloat16)
    return array != 0 if dtype == "bool" else array


def _value(stored: Any, kind: str) -> Any:
    if kind in ("str", "json"):
        return stored.decode() if kind == "str" else json.loads(stored)
    return {"bool": bool, "int": int, "float": float, "complex": complex}[kind](stored)


class StoredFile:
    def __init__(self, path: Path) -> None:
        h5py = import_h5py()
        with path.open("rb") as file:
            start = file.read(_SUPERBLOCK)
        if start.startswith(b"\x89HDF") and len(start) < _SUPERBLOCK:
            raise OSError("truncated file")
        interrupted = open_interrupted(path)
        if interrupted:
            self._file = h5py.File(interrupted, "r", rdcc_nbytes=0)
        elif not any(start):
            raise _RefusalError("is empty, as when a run is killed before its first flush.")
        else:
            self._file = h5py.File(path, "r", rdcc_nbytes=0)
        cache = self._file.id.get_mdc_config()  # which would grow with the calls that are read
        cache.set_initial_size = True
        cache.initial_size = cache.min_size = cache.max_size = _INDEX_CACHE
        self._file.id.set_mdc_config(cache)
        attributes = self._file.attrs
        if str(attributes.get("format")) != FORMAT:
            raise _RefusalError(
                "is HDF5, but not a recording. Name one that VIEWBRIDGE_RECORD made."
            )
        if attributes["format_version"] > VERSION:
            raise _RefusalError(
                f"has the newer layout version {attributes['format_version']}, and this viewbridge "
                f"reads up to {VERSION}. Upgrade viewbridge."
            )
        self.rank, self.ranks = int(attributes["rank"]), int(attributes["ranks"])
        self.names = list(self._file)
        self._series: dict[str, StoredSeries] = {}

    def series(self, name: str) -> StoredSeries:
        if name not in self._series:
            if len(self._series) >= _OPEN_SERIES:
                del self._series[next(iter(self._series))]
            self._series[name] = StoredSeries(_member(self._file, name))
        return self._series[name]

    def close(self) -> None:
        self._file.close()
