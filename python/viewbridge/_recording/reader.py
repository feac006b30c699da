"""Reads one rank's file, which may come from anywhere, and which a user may have edited."""

import contextlib
import io
import json
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from viewbridge._recording.journal import open_interrupted
from viewbridge._recording.layout import FORMAT, VERSION, Array, Node, import_h5py, is_here
from viewbridge._recording.leftovers import read_leftovers
from viewbridge._recording.signature import stored_nodes
from viewbridge._recording.values import Call
from viewbridge._recording.writing.store import Store

_SUPERBLOCK = 96
_INDEX_CACHE = 1 << 18
_OPEN_SERIES = 256
_BUILT_IN_FILTERS = {1, 2, 3}  # any other makes HDF5 load a plugin
_UNKNOWN = {"seconds": np.nan, "host_step": -1, "host_time": np.nan}


class RefusalError(ValueError):
    """Its text follows the name of a file."""


class EmptyFileError(RefusalError):
    pass


@contextlib.contextmanager
def reading(path: Path) -> Iterator[None]:
    """Put the file's name, and the cause, in whatever goes wrong."""
    try:
        yield
    except RefusalError as refusal:
        raise ValueError(f"Recording: {path} {refusal}") from None
    except (FileNotFoundError, PermissionError, IsADirectoryError):
        raise
    except (
        OSError,
        LookupError,
        TypeError,
        ValueError,
        RuntimeError,
        AttributeError,
        struct.error,
    ) as error:
        if "truncated file" in str(error):
            cause = "is truncated: it is shorter than its header says. Copy it again."
        elif "signature not found" in str(error):
            cause = "is not an HDF5 file. Name one that VIEWBRIDGE_RECORD made."
        else:
            cause = f"is damaged: {error!r}"
        raise ValueError(f"Recording: {path} {cause}") from error


def _attribute(holder: Any, name: str, default: Any = None) -> Any:
    """netCDF saves a text as bytes, and a number as an array."""
    value = holder.attrs.get(name, default)
    value = value.item() if isinstance(value, np.ndarray | np.generic) else value
    return value.decode() if isinstance(value, bytes) else value


def _dataset(group: Any, name: str) -> Any:
    h5py = import_h5py()
    if "/" not in name and group.get(name, getlink=True) is None:
        return None
    if "/" in name or not is_here(group, name):
        raise RefusalError(f"has a link as {name!r}, and links are never followed.")
    dataset = group[name]
    plan = dataset.id.get_create_plist()
    if plan.get_layout() == h5py.h5d.VIRTUAL or plan.get_external_count():
        raise RefusalError(f"keeps {name!r} in other files, which are never opened.")
    if {plan.get_filter(at)[0] for at in range(plan.get_nfilters())} - _BUILT_IN_FILTERS:
        raise RefusalError(f"needs a plugin for {name!r}. Use gzip, or no compression.")
    return dataset


class StoredSeries:
    """The calls that have one signature."""

    def __init__(self, group: Any) -> None:
        self._group = group
        self._columns: dict[str, Any] = {}
        self.signature: Node = json.loads(_attribute(group, "signature"))
        self.nodes = stored_nodes(self.signature)
        self.arrays = [node for node in self.nodes if node["kind"] == "array"]
        # Format 1 lets an argument have a name such as host_time, which format 2 keeps for itself.
        self.value_names = {node["name"] for node in self.nodes}
        for node in self.arrays:
            node.setdefault("before", node["name"])  # format 1 has that of an out argument too
        numbers = _dataset(group, "call")
        if numbers is None:
            raise RefusalError(f"has no `call` in {group.name}. Keep that coordinate in a cut.")
        self._is_one_call = numbers.ndim == 0  # as xarray leaves it after isel(call=3)
        self._length = 1 if self._is_one_call else len(numbers)

    def __len__(self) -> int:
        return self._length

    def column(self, name: str | None) -> Any:
        """Return what has a row for each call, or None if a user has dropped it."""
        if name is None:
            return None
        if name not in self._columns:
            column = _dataset(self._group, name)
            if column is not None and self._is_one_call:
                column = column[...][None]
            if column is not None and len(column) != len(self):
                raise ValueError(f"expected {len(self)} calls in {name}, got {len(column)}")
            self._columns[name] = column
        return self._columns[name]

    def facts(self, name: str, rows: slice = slice(None)) -> Array:
        """Return a column of numbers such as `seconds`, whether the file has it or not."""
        column = None if name in self.value_names else self.column(name)
        if column is None and name == "order":
            column = self.column("call")
        dtype = float if name in ("seconds", "host_time") else np.int64
        if column is None:
            return np.full(len(range(len(self))[rows]), _UNKNOWN[name], dtype)
        return np.asarray(column[rows], dtype)

    def shapes(self, node: Node, geometry: Array | None) -> Array:
        """Return an array's extents for each of these rows of `geometry`, or for any call."""
        columns = [self.column(node[side]) for side in ("before", "after")]
        stored = next((one.shape[1:] for one in columns if one is not None), None)
        if geometry is None or (stored is not None and len(stored) != node["rank"]):
            return np.array([node.get("first_shape", ()) if stored is None else stored], np.int64)
        extents = geometry[:, node["geometry"] : node["geometry"] + node["rank"]].astype(np.int64)
        return extents if stored is None else np.minimum(extents, np.array(stored, np.int64))


class StoredFile:
    def __init__(self, file: Any) -> None:
        self._file = file
        if _attribute(file, "format") != FORMAT and not _attribute(file, "signature"):
            raise RefusalError(
                "is HDF5, but not a recording. Name one that VIEWBRIDGE_RECORD made."
            )
        if (version := _attribute(file, "format_version", 1)) > VERSION:
            raise RefusalError(
                f"has the newer layout version {version}, and this viewbridge "
                f"reads up to {VERSION}. Upgrade viewbridge."
            )
        self.rank, self.ranks = int(_attribute(file, "rank", 0)), int(_attribute(file, "ranks", 1))
        self.run = int(_attribute(file, "run", 1))
        self.launch = str(_attribute(file, "launch", ""))
        self.started = int(_attribute(file, "started", 0))
        names = [".", *(name for name in file if is_here(file, name))]
        self.names = [name for name in names if "signature" in file[name].attrs]
        self._series: dict[str, StoredSeries] = {}

    @classmethod
    def open(cls, path: Path) -> "StoredFile":
        h5py = import_h5py()
        with path.open("rb") as file:
            start = file.read(_SUPERBLOCK)
        if start.startswith(b"\x89HDF") and len(start) < _SUPERBLOCK:
            raise OSError("truncated file")
        if start.startswith(b"CDF"):
            raise RefusalError("is netCDF 3, which is not HDF5. Save it with format='NETCDF4'.")
        interrupted = open_interrupted(path)
        if not interrupted and not any(start):
            raise EmptyFileError("is empty, as when a run is killed while it makes the file.")
        opened = h5py.File(interrupted or path, "r", rdcc_nbytes=0)
        cache = opened.id.get_mdc_config()  # which would grow with the calls that are read
        cache.set_initial_size = True
        cache.initial_size = cache.min_size = cache.max_size = _INDEX_CACHE
        opened.id.set_mdc_config(cache)
        return cls(opened)

    def series(self, name: str) -> StoredSeries:
        if name not in self._series:
            if len(self._series) >= _OPEN_SERIES:
                del self._series[next(iter(self._series))]
            self._series[name] = StoredSeries(self._file[name])
        return self._series[name]

    def leftovers(self, path: Path) -> list[Call]:
        """Return the calls that a kill left in the queue of this file, which is at `path`."""
        orders = (self.series(name).facts("order").max(initial=-1) for name in self.names)
        return read_leftovers(path, self.started, lambda: int(max(orders, default=-1)) + 1)

    def with_only(self, calls: list[Call]) -> "StoredFile":
        """Return a file in memory that has other calls of this run."""
        file = import_h5py().File(io.BytesIO(), "w")
        file.attrs.update(self._file.attrs)
        Store(file).append(calls)
        return StoredFile(file)

    def close(self) -> None:
        self._file.close()
