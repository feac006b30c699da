"""Sorts calls into the groups of one HDF5 file."""

import collections
import contextlib
import hashlib
import json
from pathlib import Path
from typing import Any, NamedTuple

from viewbridge._recording.journal import PAGE, JournaledFile
from viewbridge._recording.layout import import_h5py, is_here
from viewbridge._recording.signature import RESERVED, Flattener, Key, Names, describe, stored_nodes
from viewbridge._recording.values import Call, Captured
from viewbridge._recording.writing.series import Series, create_series

_OPEN_SERIES = 256
# A group repeats these, so that it says what it is once xarray has saved it alone.
_REPEATED = ("format", "format_version", "run", "rank", "ranks", "launch")


class _Group(NamedTuple):
    name: str
    first_shapes: list[tuple[int, ...]]

    def fits(self, shapes: list[tuple[int, ...]]) -> bool:
        """Whether the chunks, which were made for the first call, still suit."""
        return shapes == self.first_shapes or all(
            first <= 2 * extent + 1 and extent <= 2 * first + 1
            for first_shape, shape in zip(self.first_shapes, shapes, strict=True)
            for first, extent in zip(first_shape, shape, strict=True)
        )


class Store:
    """`file` may already have calls, and whatever a user has added."""

    def __init__(self, file: Any) -> None:
        self._file = file
        self._names = Names(*file)
        self._flattener = Flattener(packs=True)
        self._digests: dict[Key, str] = {}
        self._groups: dict[str, list[_Group]] = collections.defaultdict(list)
        self._open: dict[str, Series] = {}
        for name in file:
            if is_here(file, name) and "signature" in file[name].attrs:
                self._remember(name, json.loads(file[name].attrs["signature"]))

    def append(self, calls: list[Call]) -> None:
        batches: dict[str, tuple[list[Call], list[list[Any]]]] = {}
        for call in calls:
            key, leaves = self._flattener.flatten(call)
            batch = batches.setdefault(self._group_for(key, call, leaves), ([], []))
            batch[0].append(call)
            batch[1].append(leaves)
        for name, batch in batches.items():
            self._open[name] = series = self._open.pop(name, None) or Series(self._file[name])
            series.append(*batch)
            if len(self._open) > _OPEN_SERIES:
                del self._open[next(iter(self._open))]

    def _group_for(self, key: Key, call: Call, leaves: list[Any]) -> str:
        digest = self._digests.get(key)
        if digest is None:
            digest = self._digests[key] = hashlib.sha256(json.dumps(key).encode()).hexdigest()[:32]
        shapes = [leaf.shape for leaf in leaves if type(leaf) is Captured]
        for known in self._groups[digest]:
            if known.fits(shapes):
                return known.name
        name = self._names.claim(call.function + (f"-{call.object}" if call.object > 1 else ""))
        names = Names(*RESERVED)
        signature = describe(key, call, leaves, names) | {"digest": digest}
        group = self._file.create_group(name)
        create_series(group, signature, leaves, names)
        group.attrs.update({one: self._file.attrs[one] for one in _REPEATED})
        self._remember(name, signature)
        return name

    def _remember(self, name: str, signature: dict[str, Any]) -> None:
        arrays = (node for node in stored_nodes(signature) if node["kind"] == "array")
        shapes = [tuple(node["first_shape"]) for node in arrays]
        self._groups[signature["digest"]].append(_Group(name, shapes))


class DiskStore:
    """Each `append` takes effect whole, or not at all. With `attributes` it makes a new file."""

    def __init__(self, path: Path, limit: float, attributes: dict[str, Any] | None) -> None:
        self._limit = limit
        self._disk = JournaledFile(path, "x+" if attributes else "r+", limit)
        self._file: Any = None
        try:
            # The oldest format has no "open for writing" flag, which a kill would leave set.
            self._file = import_h5py().File(
                self._disk,
                "w" if attributes else "r+",
                libver=("earliest", "v108"),
                rdcc_nbytes=0,
                alignment_threshold=16 * PAGE,
                alignment_interval=PAGE,
            )
            self._file.attrs.update(attributes or {})
            self._store = Store(self._file)
            self.append([])
        except BaseException:
            self.close()
            raise

    def allowance(self) -> float:
        """Return the bytes for the next `append`, all of which a full disk would lose."""
        size = self._disk.committed
        return min(size / 2, (self._limit - size) / 4)

    def append(self, calls: list[Call]) -> None:
        self._store.append(calls)
        self._file.flush()
        self._disk.commit()

    def close(self) -> None:
        """Leave the file as the last `append` made it."""
        self._disk.abandon()
        with self._disk, contextlib.suppress(Exception):
            self._file.close()
