"""Objects that only give names to what they are made from."""

import dataclasses
import inspect
import types

from viewbridge._usage.values import Value


def record_of(cls: type, unnamed: list[Value], named: dict[str, Value]) -> Value | None:
    """What that call of a class makes, or None if the class runs code of its own for it."""
    names = _field_names(cls)
    if names is None or len(unnamed) > len(names):
        return None
    return Value(record=cls).with_entries([*zip(names, unnamed, strict=False), *named.items()])


def _field_names(cls: type) -> list[str] | None:
    if cls is types.SimpleNamespace:
        return []
    if cls.__bases__ == (tuple,) and hasattr(cls, "_fields"):
        return list(cls._fields)
    if not dataclasses.is_dataclass(cls) or hasattr(cls, "__post_init__"):
        return None
    constructor = inspect.getattr_static(cls, "__init__")
    is_generated = (
        inspect.isfunction(constructor) and constructor.__code__.co_filename == "<string>"
    )
    return list(inspect.signature(constructor).parameters)[1:] if is_generated else None
