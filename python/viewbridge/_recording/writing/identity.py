"""Tells apart the Python callables that have one name, such as the methods of two objects."""

import collections
import contextlib
import functools
import inspect
import os
import threading
import types
import weakref
from collections.abc import Callable
from typing import Any, NamedTuple

_METHODS = (types.MethodType, types.BuiltinMethodType, types.MethodWrapperType)


class _Known(NamedTuple):
    owner: Callable[[], Any] | None  # None for an object that has no weak references
    identity: tuple[int, tuple[str, ...]]


_known: dict[tuple[str, int], _Known] = {}
_counts: dict[str, int] = collections.Counter()
_functions: dict[tuple[str, Any], list[_Known]] = collections.defaultdict(list)
_lock = threading.RLock()
# The thread that held it may be missing from a child.
os.register_at_fork(after_in_child=lambda: globals().update(_lock=threading.RLock()))


def _parameters_of(function: Any) -> tuple[str, ...]:
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return ()
    return tuple(one.name for one in parameters if one.kind <= one.POSITIONAL_OR_KEYWORD)


def _code_of(function: Any) -> Any:
    """Return None for an object, whose state is what tells it from the others."""
    if isinstance(function, functools.partial):
        function = function.func
    return None if isinstance(function, _METHODS) else getattr(function, "__code__", None)


def identify(function: Any, name: str) -> tuple[int, tuple[str, ...]]:
    """Return its number among those of that name, from 1, and the names of its parameters."""
    with _lock:
        return _identify(function, name)


def _identify(function: Any, name: str) -> tuple[int, tuple[str, ...]]:
    owner = function.__self__ if isinstance(function, _METHODS) else function
    known = _known.get((name, id(owner)))
    if known is not None and (known.owner is None or known.owner() is owner):
        return known.identity
    parameters, reference = _parameters_of(function), None
    with contextlib.suppress(TypeError):
        reference = weakref.ref(owner)
    # A host may make a function anew for each call, so it takes the number of one that has died.
    code = _code_of(function)
    same_code = _functions[name, code] if code is not None else []
    dead = next((one for one in same_code if one.owner and one.owner() is None), None)
    if dead is None:
        _counts[name] += 1
    else:
        same_code.remove(dead)
    known = _Known(reference, (dead.identity[0] if dead else _counts[name], parameters))
    _known[name, id(owner)] = known
    same_code.append(known)
    return known.identity
