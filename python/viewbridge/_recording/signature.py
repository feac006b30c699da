"""Takes a captured call apart into what repeats from call to call, and what does not."""

import inspect
import re
from collections.abc import Hashable
from typing import Any, NamedTuple

from viewbridge._core import Captured
from viewbridge._recording.layout import Node

_ARRAY_KEYS = ("dtype", "rank", "intent", "label", "space", "layout", "module", "same_as")
_NOT_FOR_HDF5 = re.compile("[\0\ud800-\udfff]")


class Call(NamedTuple):
    function: str
    parameters: tuple[str, ...]
    order: int
    number: int
    unnamed: list[Any]
    named: dict[str, Any]
    result: Any
    error: str | None
    seconds: float
    nbytes: int


def parameters_of(function: Any) -> tuple[str, ...]:
    """Return the names that positional arguments get, as far as they can be known."""
    if isinstance(function, tuple):  # a model that is not Python's gives its own
        return function
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return ()
    return tuple(one.name for one in parameters if one.kind <= one.POSITIONAL_OR_KEYWORD)


def _kind_of(value: Any) -> str:
    if isinstance(value, int) and not -(2**63) <= value < 2**63:
        return "json"
    if isinstance(value, str) and _NOT_FOR_HDF5.search(value):
        return "json"
    return type(value).__name__


def _flatten(value: Any, leaves: list[Any]) -> Hashable:
    kind = type(value)
    if kind is Captured:
        leaves.append(value)
        return value.description  # type: ignore[no-any-return]
    if kind is list or kind is tuple:
        return (kind, *[_flatten(item, leaves) for item in value])
    if kind is dict:
        return (kind, *[(key, _flatten(item, leaves)) for key, item in value.items()])
    if value is None or isinstance(value, type):
        return value
    leaves.append(value)
    return _kind_of(value)


def flatten(call: Call) -> tuple[Hashable, list[Any]]:
    """Return a key that calls with one signature share, and the arrays and plain values."""
    leaves: list[Any] = []
    structure = _flatten((call.unnamed, call.named, call.result), leaves)
    return (call.function, call.parameters, call.error is None, structure), leaves


class Names:
    """Hands out distinct names that HDF5 and netCDF accept."""

    def __init__(self, *reserved: str) -> None:
        self._taken = set(reserved)
        self._copies: dict[str, int] = {}

    def claim(self, wanted: str) -> str:
        allowed = re.sub(r"^\W|[^\w.+-]", "_", wanted).encode()
        name = base = allowed[:200].decode(errors="ignore") or "_"  # netCDF's limit is in bytes
        while name in self._taken:
            self._copies[base] = self._copies.get(base, 1) + 1
            name = f"{base}_{self._copies[base]}"
        self._taken.add(name)
        return name


def _describe(value: Any, name: str, names: Names) -> Node:
    if value is None:
        return {"kind": "none"}
    if isinstance(value, list | tuple):
        items = [_describe(item, f"{name}.{index}", names) for index, item in enumerate(value)]
        return {"kind": type(value).__name__, "items": items}
    if isinstance(value, dict):
        entries = {key: _describe(item, f"{name}.{key}", names) for key, item in value.items()}
        return {"kind": "dict", "entries": entries}
    node: Node = {"name": names.claim(name)}
    if isinstance(value, type):
        return node | {"kind": "unrecorded", "type": value.__qualname__}
    if isinstance(value, Captured):
        return node | {"kind": "array"} | dict(zip(_ARRAY_KEYS, value.description, strict=True))
    return node | {"kind": _kind_of(value)}


def describe(call: Call, names: Names) -> Node:
    def name_at(index: int, value: Any) -> str:
        if index < len(call.parameters):
            return call.parameters[index]
        label = value.description[3] if isinstance(value, Captured) else ""
        return label or f"argument{index + 1}"

    result = _describe(call.result, "result", names)
    items = [_describe(value, name_at(at, value), names) for at, value in enumerate(call.unnamed)]
    entries = {key: _describe(value, key, names) for key, value in call.named.items()}
    return {
        "function": call.function,
        "failed": call.error is not None,
        "arguments": {"kind": "list", "items": items},
        "keywords": {"kind": "dict", "entries": entries},
        "result": result,
    }
