"""A call's values, from the JSON text and the bytes that src/record/entry.cpp makes of them."""

import dataclasses
import json
import struct
from typing import Any, NamedTuple

import numpy as np

from viewbridge._recording.layout import Array

# The size, kind, serial number and order of an entry, the size of its text, and where its data is.
SLOT = struct.Struct("=QQQqQQ16x")
UNFINISHED = "The process ended during this call."


def stored_type(dtype: str) -> str:
    return {"bool": "i1", "bfloat16": "u2"}.get(dtype, dtype)


class Traits(NamedTuple):
    """What an array has in common with those in its place in other calls of one signature."""

    dtype: str
    intent: str
    space: str
    layout: str
    module: str
    same_as: int


@dataclasses.dataclass(slots=True, eq=False)
class Captured:
    traits: Traits
    label: Any  # a text, or a list of them for a stack of arrays
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    before: Array | None  # None for an out argument
    after: Array | None = None

    def values_at(self, data: Any, offset: int | None) -> Array | None:
        dtype = stored_type(self.traits.dtype)
        return None if offset is None else np.ndarray(self.shape, dtype, data, offset)


@dataclasses.dataclass(frozen=True)
class Unsaved:
    """An object of which only the class is known."""

    type: str


class Call(NamedTuple):
    function: str
    object: int
    parameters: tuple[str, ...]
    number: int
    step: int
    time: float
    unnamed: list[Any]
    named: dict[str, Any]
    result: Any
    error: str | None
    seconds: float
    order: int


class Decoder:
    """For one thread."""

    def __init__(self) -> None:
        self._json = json.JSONDecoder(object_pairs_hook=self._tagged)
        self._data: Any = b""
        self._arrays: list[Captured] = []

    def value(self, text: str, data: Any) -> Any:
        self._data, self._arrays = data, []
        return self._json.raw_decode(text)[0]

    def call(self, start: memoryview, end: memoryview | None) -> Call:
        opening = self._entry(start)
        order = SLOT.unpack_from(start)[3]
        if end is None:
            return Call._make((*opening, None, UNFINISHED, 0.0, order))
        arrays = self._arrays
        nanoseconds, error, offsets, result = self._entry(end)
        for array, offset in zip(arrays, offsets, strict=True):
            array.after = array.values_at(self._data, offset)
        return Call._make((*opening, result, error, nanoseconds / 1e9, order))

    def _entry(self, slot: memoryview) -> Any:
        *_, text_size, data_offset = SLOT.unpack_from(slot)
        text = str(slot[SLOT.size : SLOT.size + text_size - 1], "utf-8", "surrogateescape")
        return self.value(f"[{text}]", slot[data_offset:])

    def _tagged(self, pairs: list[tuple[str, Any]]) -> Any:
        ((tag, parts),) = pairs
        if tag == "array":
            label, shape, strides, *offsets = parts[6:]
            array = Captured(Traits._make(parts[:6]), label, tuple(shape), tuple(strides), None)
            array.before = array.values_at(self._data, offsets[0])
            if len(offsets) > 1:
                array.after = array.values_at(self._data, offsets[1])
            self._arrays.append(array)
            return array
        if tag == "dict":
            return dict(zip(parts[::2], parts[1::2], strict=True))
        if tag == "tuple":
            return tuple(parts)
        return {"complex": complex, "unrecorded": Unsaved}[tag](*parts)


def encode(value: Any) -> tuple[str, Array]:
    """Return the text and the data that `Decoder.value` makes it from."""
    data = bytearray()

    def place(values: Array | None) -> int | None:
        if values is None:
            return None
        data.extend(bytes(-len(data) % values.itemsize))
        data.extend(values.tobytes())
        return len(data) - values.nbytes

    def tagged(part: Any) -> Any:
        if isinstance(part, Captured):
            facts = [part.label, part.shape, part.strides, place(part.before), place(part.after)]
            return {"array": [*part.traits, *facts]}
        if isinstance(part, dict):
            return {"dict": [one for key, item in part.items() for one in (key, tagged(item))]}
        if isinstance(part, list | tuple):
            items = [tagged(item) for item in part]
            return items if isinstance(part, list) else {"tuple": items}
        if isinstance(part, complex):
            return {"complex": [part.real, part.imag]}
        return {"unrecorded": [part.type]} if isinstance(part, Unsaved) else part

    return json.dumps(tagged(value), separators=(",", ":")), np.frombuffer(data, "u1")
