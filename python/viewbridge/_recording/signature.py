"""Takes a call apart into what repeats from call to call, which is its key, and its leaves."""

import collections
import re
from collections.abc import Iterator
from typing import Any

from viewbridge._recording.layout import Node, leaves_of
from viewbridge._recording.packing import pack, stack
from viewbridge._recording.values import Call, Captured, Traits, Unsaved

# A kind of node, and then whatever else a signature says of it.
Key = tuple[Any, ...]

_FACTS = ("call", "order", "seconds", "error", "host_step", "host_time", "view_labels")
RESERVED = (*_FACTS, "geometry", "geometry_entry")
_NOT_FOR_HDF5 = re.compile("[\0\ud800-\udfff]")
_MOST_ITEMS = 64
_MOST_ENTRIES = 256  # since a model's state may have that many fields, which users find by name
_MOST_FORMS = 8
_CONTAINERS = ("list", "tuple", "dict", "stack", "packed")


def _kind_of(value: Any) -> str:
    if isinstance(value, int) and not -(2**63) <= value < 2**63:
        return "json"
    if isinstance(value, str) and _NOT_FOR_HDF5.search(value):
        return "json"
    return type(value).__name__


class Flattener:
    """With `packs`, a container that is long, or that keeps changing, has one or two leaves."""

    def __init__(self, packs: bool) -> None:
        self._packs = packs
        self._forms: dict[Key, set[int]] = collections.defaultdict(set)

    def flatten(self, call: Call) -> tuple[Key, list[Any]]:
        leaves: list[Any] = []
        at = (call.function, call.object)
        unnamed = [self._key(one, leaves, (at, index)) for index, one in enumerate(call.unnamed)]
        named = [self._key(one, leaves, (at, name)) for name, one in call.named.items()]
        result = self._key(call.result, leaves, (at, None))
        keywords = ("dict", tuple(call.named), *named)
        return (*at, call.parameters, call.error is None, tuple(unnamed), keywords, result), leaves

    def _key(self, value: Any, leaves: list[Any], place: Key) -> Key:
        kind = type(value)
        if kind is Captured:
            leaves.append(value)
            return ("array", value.traits, len(value.shape))
        if kind is list or kind is tuple or kind is dict:
            return self._key_of_container(value, leaves, place)
        if value is None:
            return ("none",)
        if kind is Unsaved:
            return ("unrecorded", value.type)
        leaves.append(value)
        return (_kind_of(value),)

    def _key_of_container(self, value: Any, leaves: list[Any], place: Key) -> Key:
        kind, start = type(value).__name__, len(leaves)
        names = tuple(value) if kind == "dict" else ()
        most = _MOST_ENTRIES if kind == "dict" else _MOST_ITEMS
        is_packed = self._packs and (len(value) > most or len(self._forms[place]) > _MOST_FORMS)
        inner = Flattener(packs=False) if is_packed else self
        parts = value.items() if kind == "dict" else enumerate(value)
        keys = [inner._key(part, leaves, (place, name)) for name, part in parts]
        if self._packs and not is_packed:
            own = tuple(None if key[0] in _CONTAINERS else key for key in keys)
            self._forms[place].add(hash((kind, names, own)))
            is_packed = len(leaves) - start > _MOST_ENTRIES
        if not is_packed:
            return (kind, names, *keys)
        del leaves[start:]
        if kind != "dict" and len(set(keys)) == 1 and (whole := stack(value, keys[0][0])):
            return ("stack", kind, keys[0][0], self._key(whole, leaves, place))
        text, data = pack(value)
        leaves.append(text)
        return ("packed", self._key(data, leaves, place))


class Names:
    """Hands out distinct names that HDF5 and netCDF accept."""

    def __init__(self, *reserved: str) -> None:
        self._taken = set(reserved)
        self._copies: dict[str, int] = {}

    def claim(self, wanted: str) -> str:
        allowed = re.sub(r"^\W|[^\w.+-]", "_", wanted[:200]).encode()
        name = base = allowed[:200].decode(errors="ignore") or "_"  # netCDF's limit is in bytes
        while name in self._taken:
            self._copies[base] = self._copies.get(base, 1) + 1
            name = f"{base}_{self._copies[base]}"
        self._taken.add(name)
        return name


def _describe(key: Key, name: str, leaves: Iterator[Any], names: Names) -> Node:
    kind = key[0]
    if kind in ("list", "tuple", "dict"):
        suffixes = key[1] if kind == "dict" else range(len(key) - 2)
        parts = {
            suffix: _describe(part, f"{name}.{suffix}" if name else str(suffix), leaves, names)
            for suffix, part in zip(suffixes, key[2:], strict=True)
        }
        if kind == "dict":
            return {"kind": kind, "entries": parts}
        return {"kind": kind, "items": list(parts.values())}
    if kind == "none":
        return {"kind": kind}
    if kind == "stack":
        return _describe(key[3], name, leaves, names) | {"stack": key[1], "of": key[2]}
    node: Node = {"name": names.claim(name), "kind": kind}
    if kind == "unrecorded":
        return node | {"type": key[1]}
    leaf = next(leaves)
    if kind == "packed":
        return node | {"data": _describe(key[1], f"{name}_data", leaves, names)}
    if kind == "array":
        return node | Traits._asdict(key[1]) | {"rank": key[2], "label": leaf.label}
    return node


def describe(key: Key, call: Call, leaves: list[Any], names: Names) -> Node:
    """Return the signature of the call that `flatten` gave this key and these leaves for."""
    *_, unnamed, named, result = key
    # A result's names come first, so that no argument changes them.
    count = len(leaves) - _count_leaves(result)
    returned = _describe(result, "result", iter(leaves[count:]), names)
    rest = iter(leaves)
    items = []
    for index, (part, value) in enumerate(zip(unnamed, call.unnamed, strict=True)):
        name = value.label if isinstance(value, Captured) else ""
        name = call.parameters[index] if index < len(call.parameters) else name
        items.append(_describe(part, name or f"argument{index + 1}", rest, names))
    return {
        "function": call.function,
        "object": call.object,
        "parameters": call.parameters,
        "failed": call.error is not None,
        "arguments": {"kind": "list", "items": items},
        "keywords": _describe(named, "", rest, names),
        "result": returned,
    }


def stored_nodes(signature: Node) -> list[Node]:
    """Return a node for each leaf of a call."""
    parts = (signature[part] for part in ("arguments", "keywords", "result"))
    nodes = (node for part in parts for node in leaves_of(part) if node["kind"] != "unrecorded")
    return [one for node in nodes for one in (node, node.get("data")) if one is not None]


def _count_leaves(key: Key) -> int:
    if key[0] in ("list", "tuple", "dict"):
        return sum(map(_count_leaves, key[2:]))
    return {"none": 0, "unrecorded": 0, "packed": 2}.get(key[0], 1)
