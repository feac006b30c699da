"""Finds the rows in the calls of one series, and reads them."""

import collections
from typing import Any, NamedTuple

import numpy as np

from viewbridge._recording.layout import Array, Node, import_h5py, leaves_of, nearest_axis
from viewbridge._recording.packing import NUMBER_TYPES
from viewbridge._recording.reader import StoredSeries

Identity = tuple[str, str]  # "inputs" or "outputs", and a name


class Field(NamedTuple):
    dataset: str
    dtype: str
    axis: int | None  # None if it has no rows
    shape: tuple[int, ...] | None  # of one row, or None if that varies
    is_default: bool


class _Candidate(NamedTuple):
    node: Node
    dataset: str
    shapes: Array  # for each call
    axis: int | None  # the nearest that it has
    has_axis: bool


def _candidates(
    series: StoredSeries, axis: int, names: dict[int, str]
) -> dict[Identity, _Candidate]:
    signature, column = series.signature, series.column("geometry")
    geometry = None if column is None else column[:]
    # Labels may differ by rank, but a parameter keeps its meaning even if a later run moves it.
    labelled = list(enumerate(signature["arguments"]["items"]))
    positions = {id(node): at for at, node in labelled[len(signature.get("parameters", ())) :]}
    found = {}
    for part in "arguments", "keywords", "result":
        side = "outputs" if part == "result" else "inputs"
        for node in leaves_of(signature[part]):
            if node["kind"] == "array":
                datasets = {side: node["before"]} | (
                    {"outputs": node["after"]} if node["after"] else {}
                )
                if node["intent"] == "out":
                    datasets.pop("inputs", None)  # format 1 has its old contents
                shapes = series.shapes(node, geometry)
            elif node["kind"] in NUMBER_TYPES:
                datasets, shapes = {side: node["name"]}, np.empty((1, 0), np.int64)
            else:
                continue
            stacked = int("stack" in node)
            rank = shapes.shape[1] - stacked
            own_axis = nearest_axis(axis, rank) + stacked if rank else None
            has_axis = -rank <= axis < rank
            shapes = np.broadcast_to(shapes, (len(series), shapes.shape[1]))
            name = node["name"]
            if id(node) in positions:
                name = names.setdefault(positions[id(node)], name)
            for where, dataset in datasets.items():
                if series.column(dataset) is not None:
                    found[where, name] = _Candidate(node, dataset, shapes, own_axis, has_axis)
    return found


def _count_rows(candidates: dict[Identity, _Candidate]) -> Array | None:
    """Go by the extents that most arrays have, of those that an output has, and then by size."""
    votes: dict[bytes, list[float]] = collections.defaultdict(lambda: [0, 0, 0])
    for (side, _), one in candidates.items():
        if one.has_axis:
            vote = votes[one.shapes[:, one.axis].tobytes()]
            vote[0] = vote[0] or side == "outputs"
            vote[1] += 1
            vote[2] += one.shapes.prod(axis=1).sum()
    return np.frombuffer(max(votes, key=votes.__getitem__), np.int64) if votes else None


def find_fields(
    series: StoredSeries, axis: int, wanted: list[str], names: dict[int, str]
) -> tuple[Array | None, dict[Identity, Field]]:
    """Return the count of rows in each call, unless no array has that axis, and the fields.

    `names` keeps the first name of each positional argument that goes by its label.
    """
    candidates = _candidates(series, axis, names)
    counts = _count_rows({key: one for key, one in candidates.items() if key[1] in wanted})
    counts = _count_rows(candidates) if counts is None else counts
    fields: dict[Identity, Field] = {}
    if counts is None or not counts.any():
        return counts, fields
    for identity, (node, dataset, shapes, own_axis, _) in candidates.items():
        if own_axis is not None and np.array_equal(shapes[:, own_axis], counts):
            shapes = np.delete(shapes, own_axis, axis=1)
        else:
            own_axis = None
        shapes = shapes[counts > 0]
        shape = tuple(shapes[0].tolist()) if (shapes == shapes[0]).all() else None
        dtype = node.get("dtype") or NUMBER_TYPES[node["kind"]]
        is_default = own_axis is not None or shape == ()
        fields[identity] = Field(dataset, dtype, own_axis, shape, is_default)
    return counts, fields


def read_rows(column: Any, field: Field, first_call: int, first_row: int, into: Array) -> None:
    """Fill `into`, whose axes are the calls, their rows, and then those of one row."""
    calls, rows, *shape = into.shape
    start = [0] * len(shape)
    if field.axis is not None:
        start.insert(field.axis, first_row)
        shape.insert(field.axis, rows)
    is_direct = field.axis == 0 and column.dtype == into.dtype
    block = into if is_direct else np.empty((calls, *shape), column.dtype)
    if isinstance(column, np.ndarray):
        part = (slice(at, at + n) for at, n in zip(start, shape, strict=True))
        block[...] = column[(slice(None), *part)]
    elif block.size:
        space = column.id.get_space()
        space.select_hyperslab((first_call, *start), block.shape)
        column.id.read(import_h5py().h5s.create_simple(block.shape), space, block)
    if not is_direct:
        into[...] = block[:, None] if field.axis is None else np.moveaxis(block, field.axis + 1, 1)
