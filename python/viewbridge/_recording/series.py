"""Writes the calls that have one signature to one HDF5 group."""

import json
from typing import Any

from viewbridge._core import Captured
from viewbridge._recording.column import Column
from viewbridge._recording.layout import Node, import_h5py, leaves_of
from viewbridge._recording.signature import Call, Names, describe

_TEXT = import_h5py().string_dtype()
_DTYPES = {"bool": "i1", "int": "i8", "float": "f8", "complex": "c16", "str": _TEXT, "json": _TEXT}
# By this name netCDF knows a dimension that has no coordinates.
_BARE_DIMENSION = "This is a netCDF dimension but not a netCDF variable."


class _ArrayColumns:
    def __init__(self, group: Any, node: Node, first: Captured, names: Names) -> None:
        shape = first.before.shape
        self._first_shape = shape
        self._axes = []
        for axis, extent in enumerate(shape):
            name = names.claim(f"{node['name']}_axis{axis}")
            scale = group.create_dataset(name, (extent,), "f4", maxshape=(None,), track_times=False)
            scale.make_scale(f"{_BARE_DIMENSION}{extent:10}")
            self._axes.append(scale)
        node["after"] = None if first.after is None else names.claim(f"{node['name']}_after")
        self.columns = [
            Column(group, name, first.before.dtype, shape)
            for name in (node["name"], node["after"])
            if name is not None
        ]
        for column in self.columns:
            for key in ("label", "space", "layout", "intent"):
                column.dataset.attrs[key] = _printable(node[key])
            if node["dtype"] in ("bool", "bfloat16"):
                column.dataset.attrs["dtype"] = node["dtype"]
            for axis, scale in enumerate(self._axes, 1):
                column.dataset.dims[axis].attach_scale(scale)

    def fits(self, captured: Captured) -> bool:
        """Whether the chunks, which were made for the first call, still suit."""
        shape = captured.before.shape
        return shape == self._first_shape or all(
            first <= 2 * extent + 1 and extent <= 2 * first + 1
            for first, extent in zip(self._first_shape, shape, strict=True)
        )

    def append(self, values: list[Any]) -> None:
        old_shape = self.columns[0].shape
        for column, side in zip(self.columns, ("before", "after"), strict=False):
            column.append([getattr(captured, side) for captured in values])
        if self.columns[0].shape != old_shape:
            for scale, extent in zip(self._axes, self.columns[0].shape, strict=True):
                scale.resize((extent,))


def _printable(text: str) -> str:
    return text.encode(errors="replace").decode().replace("\0", "?")


class Series:
    def __init__(self, group: Any, first: Call, leaves: list[Any]) -> None:
        names = Names("call", "order", "seconds", "error", "geometry", "geometry_entry")
        signature = describe(first, names)
        parts = (signature[part] for part in ("arguments", "keywords", "result"))
        nodes = [node for part in parts for node in leaves_of(part) if node["kind"] != "unrecorded"]
        self._arrays: dict[int, _ArrayColumns] = {}
        self._values: dict[int, tuple[Column, str]] = {}
        width = 0
        for index, (node, leaf) in enumerate(zip(nodes, leaves, strict=True)):
            if node["kind"] == "array":
                self._arrays[index] = _ArrayColumns(group, node, leaf, names)
                node["geometry"], width = width, width + 2 * node["rank"]
            else:
                column = Column(group, node["name"], _DTYPES[node["kind"]])
                if node["kind"] == "bool":
                    column.dataset.attrs["dtype"] = "bool"
                self._values[index] = column, node["kind"]

        self._call = Column(group, "call", "i8")
        self._call.dataset.make_scale("call")
        self._facts = {name: Column(group, name, dtype) for name, dtype in _facts_of(first)}
        self._geometry = Column(group, "geometry", "i8", (width,)) if width else None
        columns = [*self._facts.values(), *(column for column, _ in self._values.values())]
        columns += [column for array in self._arrays.values() for column in array.columns]
        if self._geometry:
            entries = group.create_dataset("geometry_entry", (width,), "f4", track_times=False)
            entries.make_scale(f"{_BARE_DIMENSION}{width:10}")
            self._geometry.dataset.dims[1].attach_scale(entries)
            columns.append(self._geometry)
        for column in columns:
            column.dataset.dims[0].attach_scale(self._call.dataset)
        self._columns = [self._call, *columns]
        group.attrs["function"] = _printable(first.function)
        group.attrs["signature"] = json.dumps(signature)

    def fits(self, leaves: list[Any]) -> bool:
        return all(array.fits(leaves[index]) for index, array in self._arrays.items())

    def append(self, calls: list[Call], rows: list[list[Any]]) -> None:
        self._call.waiting += [call.number for call in calls]
        for name, column in self._facts.items():
            column.waiting += [getattr(call, name) for call in calls]
        for index, (column, kind) in self._values.items():
            values = [row[index] for row in rows]
            column.waiting += map(json.dumps, values) if kind == "json" else values
        for index, array in self._arrays.items():
            array.append([row[index] for row in rows])
        if self._geometry:
            self._geometry.waiting += (
                [n for at in self._arrays for n in row[at].before.shape + row[at].strides]
                for row in rows
            )

    def flush(self) -> None:
        for column in self._columns:
            column.flush()


def _facts_of(call: Call) -> list[tuple[str, Any]]:
    return [("order", "i8"), ("seconds", "f8"), *[("error", _TEXT)] * (call.error is not None)]
