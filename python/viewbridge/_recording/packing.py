"""Stores a container as one or two datasets, where a dataset for each part would cost too much."""

from typing import Any

import numpy as np

from viewbridge._recording.values import Captured, Traits, encode, stored_type

NUMBER_TYPES = {"bool": "bool", "int": "int64", "float": "float64", "complex": "complex128"}


def _plain_array(dtype: str, values: Any) -> Captured:
    array = np.asarray(values, stored_type(dtype))
    traits = Traits(dtype, "in", "HostSpace", "LayoutRight", "", -1)
    return Captured(traits, "", array.shape, (1,), array)


def stack(items: list[Any] | tuple[Any, ...], kind: str) -> Captured | None:
    """Return items that have one key as one array, unless they differ in more than their values."""
    if kind in NUMBER_TYPES:
        return _plain_array(NUMBER_TYPES[kind], items)
    if kind != "array" or len({(item.shape, item.strides) for item in items}) > 1:
        return None
    first = items[0]
    return Captured(
        first.traits,
        [item.label for item in items],
        (len(items), *first.shape),
        (0, *first.strides),
        None if first.before is None else np.array([item.before for item in items]),
        None if first.after is None else np.array([item.after for item in items]),
    )


def unstack(whole: Captured, kind: str) -> list[Any]:
    if kind != "array":
        return [] if whole.before is None else whole.before.astype(whole.traits.dtype).tolist()
    return [
        Captured(
            whole.traits,
            label,
            whole.shape[1:],
            whole.strides[1:],
            None if whole.before is None else whole.before[index, ...],
            None if whole.after is None else whole.after[index, ...],
        )
        for index, label in enumerate(whole.label[: whole.shape[0]])
    ]


def pack(container: Any) -> tuple[str, Captured]:
    text, data = encode(container)
    return text, _plain_array("uint8", data)
