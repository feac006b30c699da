"""Writes the calls that have one signature to one HDF5 group."""

import json
from typing import Any

from viewbridge._recording.layout import Node, import_h5py
from viewbridge._recording.signature import Names, stored_nodes
from viewbridge._recording.values import Call, Captured, stored_type
from viewbridge._recording.writing.column import Column, create_column

_DTYPES = {"bool": "i1", "int": "i8", "float": "f8", "complex": "c16"}
_FACTS = {"order": "i8", "seconds": "f8", "host_step": "i8", "host_time": "f8"}
# By this name netCDF knows a dimension that has no coordinates.
_BARE_DIMENSION = "This is a netCDF dimension but not a netCDF variable."


def _printable(text: str) -> str:
    return text.encode(errors="replace").decode().replace("\0", "?")


def _create_axis(group: Any, name: str, extent: int) -> Any:
    scale = group.create_dataset(name, (extent,), "f4", maxshape=(None,), track_times=False)
    scale.make_scale(f"{_BARE_DIMENSION}{extent:10}")
    return scale


def _create_array(group: Any, node: Node, first: Captured, names: Names) -> list[Any]:
    name, dtype = node["name"], node["dtype"]
    node["before"] = None if first.before is None else name
    node["after"] = None if first.after is None else names.claim(f"{name}_after")
    node["first_shape"] = first.shape
    datasets = [
        create_column(group, node[side], stored_type(dtype), first.shape)
        for side in ("before", "after")
        if node[side] is not None
    ]
    node["axes"] = [names.claim(f"{name}_axis{axis}") for axis in range(node["rank"]) if datasets]
    axes = [_create_axis(group, one, first.shape[axis]) for axis, one in enumerate(node["axes"])]
    for dataset in datasets:
        for key in ("label", "space", "layout", "intent"):
            dataset.attrs[key] = _printable(node[key]) if isinstance(node[key], str) else ""
        if stored_type(dtype) != dtype:
            dataset.attrs["dtype"] = dtype
        for axis, scale in enumerate(axes, 1):
            dataset.dims[axis].attach_scale(scale)
    return datasets


def create_series(group: Any, signature: Node, leaves: list[Any], names: Names) -> None:
    """Make the datasets for calls like the one that has these leaves."""
    text = import_h5py().string_dtype()
    facts = _FACTS | {"view_labels": text} | ({"error": text} if signature["failed"] else {})
    datasets = [create_column(group, name, dtype) for name, dtype in facts.items()]
    width = 0
    for node, leaf in zip(stored_nodes(signature), leaves, strict=True):
        if node["kind"] == "array":
            datasets += _create_array(group, node, leaf, names)
            node["geometry"], width = width, width + 2 * node["rank"]
        else:
            datasets.append(create_column(group, node["name"], _DTYPES.get(node["kind"], text)))
            if node["kind"] == "bool":
                datasets[-1].attrs["dtype"] = "bool"
    if width:
        datasets.append(create_column(group, "geometry", "i8", (width,)))
        datasets[-1].dims[1].attach_scale(_create_axis(group, "geometry_entry", width))
    calls = create_column(group, "call", "i8")
    calls.make_scale("call")
    for dataset in datasets:
        dataset.dims[0].attach_scale(calls)
    group.attrs["function"] = _printable(signature["function"])
    group.attrs["coordinates"] = "host_step host_time"
    group.attrs["signature"] = json.dumps(signature)


class Series:
    def __init__(self, group: Any) -> None:
        self._group = group
        self._columns: dict[str, Column] = {}
        signature = json.loads(group.attrs["signature"])
        self._has_failed = signature["failed"]
        self._nodes = stored_nodes(signature)
        self._arrays = [at for at, node in enumerate(self._nodes) if node["kind"] == "array"]
        self._labels = [self._nodes[at]["label"] for at in self._arrays]

    def append(self, calls: list[Call], rows: list[list[Any]]) -> None:
        """`rows` has the leaves of each call."""
        labels = [[row[at].label for at in self._arrays] for row in rows]
        values: dict[str, list[Any]] = {
            "call": [call.number for call in calls],
            "order": [call.order for call in calls],
            "seconds": [call.seconds for call in calls],
            "host_step": [call.step for call in calls],
            "host_time": [call.time for call in calls],
            "view_labels": ["" if one == self._labels else json.dumps(one) for one in labels],
        }
        if self._has_failed:
            values["error"] = [_printable(call.error or "") for call in calls]
        geometry = [
            [n for at in self._arrays for n in row[at].shape + row[at].strides] for row in rows
        ]
        if geometry[0]:
            values["geometry"] = geometry
        for node, leaves in zip(self._nodes, zip(*rows, strict=True), strict=True):
            if node["kind"] == "array":
                self._append_arrays(node, leaves)
            else:
                values[node["name"]] = list(
                    map(json.dumps, leaves) if node["kind"] == "json" else leaves
                )
        for name, column in values.items():
            self._column(name).append_values(column)

    def _append_arrays(self, node: Node, arrays: tuple[Captured, ...]) -> None:
        for side in ("before", "after"):
            if node[side] is not None:
                column = self._column(node[side])
                old_shape = column.shape
                column.append([getattr(array, side) for array in arrays])
                if column.shape != old_shape:
                    for axis, extent in zip(node["axes"], column.shape, strict=True):
                        self._group[axis].resize((extent,))

    def _column(self, name: str) -> Column:
        if name not in self._columns:
            self._columns[name] = Column(self._group[name])
        return self._columns[name]
