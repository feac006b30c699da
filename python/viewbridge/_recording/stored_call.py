"""One call of a file, with a node and a name for each part, however that part is stored."""

import importlib
import json
from typing import Any

import numpy as np

from viewbridge._recording.layout import Array, Node, build, leaves_of, parts_of
from viewbridge._recording.packing import unstack
from viewbridge._recording.reader import StoredSeries
from viewbridge._recording.signature import RESERVED, Flattener, Names, describe
from viewbridge._recording.values import Call, Captured, Decoder, Traits, Unsaved, stored_type

_PLAIN_TYPES = {"bool": bool, "int": int, "float": float, "complex": complex}
_PARTS = ("arguments", "keywords", "result")


def in_own_type(array: Array, dtype: str) -> Array:
    """Return an array as the host had it, from the type that a file has for it."""
    if dtype == "bfloat16":
        return np.asarray(array.view(importlib.import_module("ml_dtypes").bfloat16))
    return array != 0 if dtype == "bool" else array


class _Row:
    """Reads the values of one call."""

    def __init__(self, series: StoredSeries, row: int) -> None:
        self._series, self._row = series, row
        geometry = series.column("geometry")
        self._geometry = None if geometry is None else geometry[row : row + 1]
        labels = "" if "view_labels" in series.value_names else self.text("view_labels")
        names = (node["name"] for node in series.arrays)
        self._labels = dict(zip(names, json.loads(labels), strict=True)) if labels else {}
        self.is_as_signature = not labels
        self.dropped: list[str] = []

    def text(self, name: str) -> str:
        column = self._series.column(name)
        return "" if column is None else str(column[self._row].decode())

    def leaf(self, node: Node) -> Any:
        kind = node["kind"]
        if kind == "unrecorded":
            return Unsaved(node["type"])
        if "stack" in node:
            self.is_as_signature = False
            items = unstack(self._array(node), node["of"])
            return items if node["stack"] == "list" else tuple(items)
        if kind == "array":
            return self._array(node)
        column = self._column(node["name"])
        if kind in _PLAIN_TYPES:
            return None if column is None else _PLAIN_TYPES[kind](column[self._row])
        if kind == "packed":
            self.is_as_signature = False
            data = self._array(node["data"]).before
            is_whole = column is not None and data is not None
            return Decoder().value(self.text(node["name"]), data) if is_whole else None
        text = None if column is None else self.text(node["name"])
        return json.loads(text) if text and kind == "json" else text

    def _column(self, name: str | None) -> Any:
        column = self._series.column(name)
        if name is not None and column is None:
            self.dropped.append(name)
        return column

    def _array(self, node: Node) -> Captured:
        shape = tuple(self._series.shapes(node, self._geometry)[0].tolist())
        at, rank = node["geometry"], node["rank"]
        entries = [] if self._geometry is None else self._geometry[0, at : at + 2 * rank].tolist()
        strides = tuple(map(int, entries[rank:]))
        if tuple(entries[:rank]) != shape:  # a user has cut it
            order: Any = "F" if node["layout"] == "LayoutLeft" else "C"
            strides = np.empty(shape, "u1", order).strides
        before, after = (self._values(node, side, shape) for side in ("before", "after"))
        traits = Traits._make(node[key] for key in Traits._fields)
        label = self._labels.get(node["name"], node["label"])
        return Captured(traits, label, shape, strides, before, after)

    def _values(self, node: Node, side: str, shape: tuple[int, ...]) -> Array | None:
        column = self._column(node[side])
        if column is None:
            return None
        array = np.asarray(column[(self._row, *map(slice, shape))])
        if array.shape != shape or array.dtype.kind not in "biufc":
            raise ValueError(f"expected numbers of shape {shape}, got {array.dtype}{array.shape}")
        return array.astype(stored_type(node["dtype"]), copy=False)


def _leaves(node: Node, value: Any) -> list[Any]:
    """Return the parts of a value that `leaves_of` gives the nodes for."""
    if (nodes := parts_of(node)) is not None:
        return [leaf for key, part in nodes.items() for leaf in _leaves(part, value[key])]
    return [] if node["kind"] == "none" else [value]


class StoredCall:
    """One call's values, by name. An out argument is not among the inputs of format 2."""

    def __init__(self, series: StoredSeries, row: int, function: str, run: int, rank: int) -> None:
        self.function, self.run, self.rank = function, run, rank
        facts = ("call", "host_step", "host_time", "seconds")
        self.number, self.step, self.time, self.seconds = (
            series.facts(name, slice(row, row + 1)).item() for name in facts
        )
        stored = _Row(series, row)
        self.signature: Node = series.signature
        self.error = (stored.text("error") or "It failed.") if self.signature["failed"] else ""
        values = [build(self.signature[part], stored.leaf) for part in _PARTS]
        self.dropped = stored.dropped  # the datasets that a user has taken out
        if not stored.is_as_signature:
            self.signature = self._unpacked_signature(*values)
        self.shapes: dict[str, tuple[int, ...]] = {}
        self.strides: dict[str, tuple[int, ...]] = {}
        self.inputs: dict[str, Any] = {}
        self.outputs: dict[str, Any] = {}
        for part, value in zip(_PARTS, values, strict=True):
            nodes, leaves = leaves_of(self.signature[part]), _leaves(self.signature[part], value)
            for node, leaf in zip(nodes, leaves, strict=True):
                self._add(node["name"], leaf, self.outputs if part == "result" else self.inputs)

    def _add(self, name: str, leaf: Any, values: dict[str, Any]) -> None:
        if isinstance(leaf, Captured):
            self.shapes[name], self.strides[name] = leaf.shape, leaf.strides
            for side, array in (values, leaf.before), (self.outputs, leaf.after):
                if array is not None:
                    side[name] = in_own_type(array, leaf.traits.dtype)
        elif leaf is not None and not isinstance(leaf, Unsaved):
            values[name] = leaf

    def _unpacked_signature(self, unnamed: list[Any], named: dict[str, Any], result: Any) -> Node:
        function, number, parameters = map(self.signature.get, ("function", "object", "parameters"))
        facts = (self.number, self.step, self.time, unnamed, named, result, self.error or None)
        call = Call._make((function, number, parameters, *facts, self.seconds, 0))
        key, leaves = Flattener(packs=False).flatten(call)
        return describe(key, call, leaves, Names(*RESERVED))
