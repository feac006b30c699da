"""Writes the calls that have one signature to one HDF5 group."""

import json
import math
from typing import Any

import numpy as np
import numpy.typing as npt

from viewbridge._core import Captured
from viewbridge._recording.layout import Node, import_h5py, leaves_of
from viewbridge._recording.signature import Call, Names, describe

h5py = import_h5py()

Array = npt.NDArray[Any]
_TEXT = h5py.string_dtype()
_DTYPES = {"bool": "i1", "int": "i8", "float": "f8", "complex": "c16", "str": _TEXT, "json": _TEXT}
_SMALL_CHUNK = 1 << 15
_LARGE_CHUNK = 1 << 22
# By this name netCDF knows a dimension that has no coordinates.
_BARE_DIMENSION = "This is a netCDF dimension but not a netCDF variable."


def _chunk_for(shape: tuple[int, ...], itemsize: int) -> tuple[int, ...]:
    """Gather small arrays from several calls, and split large ones evenly."""
    extents = [max(extent, 1) for extent in shape]
    for axis, extent in enumerate(extents):
        parts = -(-math.prod(extents) * itemsize // _LARGE_CHUNK)
        extents[axis] = -(-extent // parts)
    return (min(max(_SMALL_CHUNK // (math.prod(extents) * itemsize), 1), 256), *extents)


class _Column:
    """A dataset with a row for each call. It grows on every axis, as arrays do between calls."""

    def __init__(self, group: Any, name: str, dtype: Any, shape: tuple[int, ...] = ()) -> None:
        self._dtype = np.dtype(dtype)
        self.shape = shape
        self.dataset = group.create_dataset(
            name,
            (0, *shape),
            dtype,
            maxshape=(None,) * (len(shape) + 1),
            chunks=_chunk_for(shape, self._dtype.itemsize),
            track_times=False,
        )

    def write_values(self, start: int, values: list[Any]) -> None:
        self.dataset.id.set_extent((start + len(values), *self.shape))
        self.dataset[start:] = np.array(values, self._dtype)

    def write_arrays(self, start: int, arrays: list[Array]) -> None:
        shapes = {array.shape for array in arrays}
        self.shape = tuple(map(max, zip(self.shape, *shapes, strict=True)))
        self.dataset.id.set_extent((start + len(arrays), *self.shape))
        stacks = len(shapes) == 1 and arrays[0].nbytes < 4 * _SMALL_CHUNK
        space = self.dataset.id.get_space()
        for block in [np.stack(arrays)] if stacks else [array[None] for array in arrays]:
            if block.size:
                space.select_hyperslab((start, *[0] * len(self.shape)), block.shape)
                self.dataset.id.write(h5py.h5s.create_simple(block.shape), space, block)
            start += len(block)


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
            _Column(group, name, first.before.dtype, shape)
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

    def write(self, start: int, values: list[Any]) -> None:
        old_shape = self.columns[0].shape
        for column, side in zip(self.columns, ("before", "after"), strict=False):
            column.write_arrays(start, [getattr(captured, side) for captured in values])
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
        self._count = 0
        self._arrays: dict[int, _ArrayColumns] = {}
        self._values: dict[int, tuple[_Column, str]] = {}
        width = 0
        for index, (node, leaf) in enumerate(zip(nodes, leaves, strict=True)):
            if node["kind"] == "array":
                self._arrays[index] = _ArrayColumns(group, node, leaf, names)
                node["geometry"], width = width, width + 2 * node["rank"]
            else:
                column = _Column(group, node["name"], _DTYPES[node["kind"]])
                if node["kind"] == "bool":
                    column.dataset.attrs["dtype"] = "bool"
                self._values[index] = column, node["kind"]

        self._call = _Column(group, "call", "i8")
        self._call.dataset.make_scale("call")
        self._facts = {name: _Column(group, name, dtype) for name, dtype in _facts_of(first)}
        self._geometry = _Column(group, "geometry", "i8", (width,)) if width else None
        columns = [*self._facts.values(), *(column for column, _ in self._values.values())]
        columns += [column for array in self._arrays.values() for column in array.columns]
        if self._geometry:
            entries = group.create_dataset("geometry_entry", (width,), "f4", track_times=False)
            entries.make_scale(f"{_BARE_DIMENSION}{width:10}")
            self._geometry.dataset.dims[1].attach_scale(entries)
            columns.append(self._geometry)
        for column in columns:
            column.dataset.dims[0].attach_scale(self._call.dataset)
        group.attrs["function"] = _printable(first.function)
        group.attrs["signature"] = json.dumps(signature)

    def fits(self, leaves: list[Any]) -> bool:
        return all(array.fits(leaves[index]) for index, array in self._arrays.items())

    def append(self, calls: list[Call], rows: list[list[Any]]) -> None:
        start = self._count
        self._call.write_values(start, [call.number for call in calls])
        for name, column in self._facts.items():
            column.write_values(start, [getattr(call, name) for call in calls])
        for index, (column, kind) in self._values.items():
            values = [row[index] for row in rows]
            column.write_values(start, list(map(json.dumps, values)) if kind == "json" else values)
        for index, array in self._arrays.items():
            array.write(start, [row[index] for row in rows])
        if self._geometry:
            geometry = [
                [n for at in self._arrays for n in row[at].before.shape + row[at].strides]
                for row in rows
            ]
            self._geometry.write_values(start, geometry)
        self._count += len(calls)


def _facts_of(call: Call) -> list[tuple[str, Any]]:
    return [("order", "i8"), ("seconds", "f8"), *[("error", _TEXT)] * (call.error is not None)]
