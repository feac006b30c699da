"""Finds what a call runs, and follows the arrays into it where that is Python."""

import functools
import inspect
import types
from collections.abc import Sequence
from typing import cast

import numpy as np

from viewbridge._usage import values, vocabulary
from viewbridge._usage.bytecode import Frame
from viewbridge._usage.effects import Array, Effects
from viewbridge._usage.records import record_of
from viewbridge._usage.values import UNKNOWN, Tie, Value, known

_MOST_STEPS = 20_000
_DEEPEST = 12
_RUNS_LATER = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR


def survey(
    function: object,
    unnamed: Sequence[object],
    named: dict[str, object],
    arrays: Sequence[Array],
    containers: Sequence[object],
    is_immutable: bool,
) -> dict[str, set[int]]:
    """For each fact, the arrays of which it holds.

    The arrays are among the arguments, or in those of their lists and dicts that `containers` has.
    """
    effects = Effects(arrays, is_immutable)
    try:
        opened = set(map(id, (unnamed, named, *containers)))
        arguments = _value_of(unnamed, opened), _value_of(named, opened)
        result = _Calls(effects).call(known(function), *arguments)
    except Exception:  # a function too long to read, or bytecode of a Python newer than this file
        everything = {array.number for array in arrays}
        inputs = {array.number for array in arrays if not array.is_out}
        return {
            "escapes": everything,
            "may_skip": everything,
            "reads": inputs,
            "feeds_result": inputs,
        }
    effects.note("is_returned", result)
    effects.facts["feeds_result"] |= result.sources
    effects.facts["is_written"] |= effects.certain.written
    effects.facts["is_filled"] |= effects.certain.filled
    return dict(effects.facts)


def _value_of(argument: object, containers: set[int]) -> Value:
    if isinstance(argument, Array):
        return Value(frozenset([argument.number]))
    if id(argument) not in containers:
        return known(argument)
    if isinstance(argument, dict):
        return values.mapping((key, _value_of(one, containers)) for key, one in argument.items())
    return values.sequence(_value_of(one, containers) for one in cast("list[object]", argument))


def _resolve(value: Value) -> object:
    """The object that a value names, or None. This runs no property of the user's."""
    if value.receiver is None:
        return value.known
    owner = _resolve(value.receiver)
    if owner is None or inspect.ismodule(owner):
        return getattr(owner, value.name, None) if owner else None
    for attributes in ("__dict__", "_modules"):  # PyTorch keeps a module's children in the second
        table = getattr(owner, "__dict__", {})
        table = table if attributes == "__dict__" else table.get(attributes, {})
        if value.name in table and not inspect.isclass(owner):
            return table[value.name]
    found = inspect.getattr_static(owner, value.name, None)
    binds = (types.FunctionType, types.MethodDescriptorType, staticmethod, classmethod)
    if isinstance(found, binds):
        if inspect.isclass(owner):
            return found.__get__(None, owner)
        return found.__get__(owner, type(owner))  # without the type, Python 3.12 can crash
    return found if inspect.isclass(found) else None


def _is_ufunc(callee: object) -> bool:
    return type(callee).__name__ == "ufunc"


def _is_compiled(callee: object) -> bool:
    if inspect.isbuiltin(callee):
        return callee.__name__ not in vocabulary.UNPREDICTABLE_BUILTINS | vocabulary.STORES
    is_python = inspect.isfunction(callee) or inspect.isfunction(type(callee).__call__)
    return not is_python or type(callee).__module__ == "torch._ops"


def _home_of(callee: object) -> str:
    """The module that holds its code, which for a wrapper is not `__module__`."""
    if isinstance(callee, types.FunctionType):
        return str(callee.__globals__.get("__name__"))
    return str(getattr(callee, "__module__", None) or type(callee).__module__)


def _is_in_library(module: str) -> bool:
    return module.partition(".")[0] in vocabulary.LIBRARIES


class _Calls:
    def __init__(self, effects: Effects) -> None:
        self.effects = effects
        self.steps = 0
        self.depth = 0

    def call(self, callee: Value, unnamed: Value, named: Value) -> Value:
        effects, owner = self.effects, callee.receiver
        if callee.known is range:
            effects.compute(unnamed)
            return values.COUNTER
        if not (callee.is_tracked or unnamed.is_tracked or named.is_tracked):
            return UNKNOWN
        entries = (*(unnamed.entries or ()), *(named.entries or ()))
        if None in (unnamed.entries, named.entries) or any(key is None for key, _ in entries):
            return effects.escape(callee, unnamed, named)
        arguments = unnamed.items
        keywords = {str(key): value for key, value in named.entries or ()}
        if callee.code is not None:
            result = self._follow_inner(callee, arguments, keywords)
            return result or effects.escape(callee, unnamed, named)
        if owner is not None and owner.record is not None:
            method = inspect.getattr_static(owner.record, callee.name)
            result = self._call_object(method, [owner, *arguments], keywords)
            return result or effects.escape(callee, unnamed, named)
        # What was computed from an array is most likely one too, but may be any object.
        if owner is not None and (owner.arrays or (owner.sources and not unnamed.arrays)):
            return effects.call_library(callee.name, [owner, *arguments], keywords, is_method=True)
        result = self._call_object(_resolve(callee), arguments, keywords)
        if result is None and callee.name in vocabulary.STORES:
            effects.keep(values.any_of([unnamed, named]))
        return result or effects.escape(callee, unnamed, named)

    def _call_object(
        self, callee: object, unnamed: list[Value], named: dict[str, Value]
    ) -> Value | None:
        """None for code that cannot be read."""
        if callee is None:
            return None
        if isinstance(callee, functools.partial):
            preset = {key: known(value) for key, value in callee.keywords.items()}
            return self._call_object(
                callee.func, [*map(known, callee.args), *unnamed], preset | named
            )
        if isinstance(callee, types.MethodType):
            return self._call_object(callee.__func__, [known(callee.__self__), *unnamed], named)
        if inspect.isclass(callee) and not _is_value_class(callee):
            if record := record_of(callee, unnamed, named):
                return record
            self.effects.keep(values.any_of([*unnamed, *named.values()]).loosened(Tie.POSSIBLE))
            return None
        is_users = not _is_in_library(_home_of(callee)) and not _is_takes(callee)
        if isinstance(callee, types.FunctionType) and is_users:
            return self._follow(callee, unnamed, named)
        wrapped = getattr(callee, "__dict__", {}).get("__wrapped__")
        if wrapped is not None and not _is_in_library(str(getattr(wrapped, "__module__", ""))):
            # jit, no_grad, takes and the like pass their arguments on.
            return self._call_object(wrapped, unnamed, named)
        if _is_in_library(_home_of(callee)):
            result = self._call_library(callee, unnamed, named)
            if result is None and _is_compiled(callee):
                return self.effects.pass_to_compiled(*unnamed, *named.values())
            return result
        if not isinstance(callee, types.FunctionType):
            method = Value(receiver=known(callee), name="__call__")
            if _home_of(getattr(_resolve(method), "__func__", None)).startswith("torch.nn"):
                method = Value(receiver=known(callee), name="forward")
            if isinstance(found := _resolve(method), types.MethodType):
                return self._call_object(found, unnamed, named)
            return self.effects.pass_to_compiled(*unnamed, *named.values())
        return None

    def _call_library(
        self, callee: object, unnamed: list[Value], named: dict[str, Value]
    ) -> Value | None:
        name = getattr(callee, "__name__", None)
        owner = getattr(callee, "__self__", None)
        is_plain = owner is None or inspect.ismodule(owner) or _is_ufunc(owner)
        if (
            not isinstance(name, str)
            or not is_plain
            or _home_of(callee).startswith(vocabulary.UNPREDICTABLE)
            or name in vocabulary.UNPREDICTABLE_BUILTINS
            or (getattr(callee, "__module__", None) is None and not _is_ufunc(owner or callee))
            or type(callee).__name__ in ("RawKernel", "ElementwiseKernel", "ReductionKernel")
        ):
            return None
        if _is_ufunc(owner) and name == "at":
            name = "ufunc.at"
        if name == "setattr":
            self.effects.keep(unnamed[-1])
            return self.effects.escape(unnamed[0])
        if _is_ufunc(callee) and (outputs := unnamed[getattr(callee, "nin", 0) :]):
            out = outputs[0] if len(outputs) == 1 else values.sequence(outputs)
            unnamed, named = unnamed[: -len(outputs)], named | {"out": out}
        return self.effects.call_library(name, unnamed, named)

    def _follow_inner(
        self, callee: Value, unnamed: list[Value], named: dict[str, Value]
    ) -> Value | None:
        """For a function that the code itself defines, as Python 3.11 does for a comprehension."""
        code = cast("types.CodeType", callee.code)
        scope, *captured = callee.items
        cells = tuple(types.CellType() for _ in captured)
        function = types.FunctionType(code, cast("dict[str, object]", scope.known), closure=cells)
        return self._follow(function, unnamed, named, captured)

    def _follow(
        self,
        function: types.FunctionType,
        unnamed: list[Value],
        named: dict[str, Value],
        captured: Sequence[Value] = (),
    ) -> Value | None:
        code = function.__code__
        if not any(value.arrays for value in (*unnamed, *named.values(), *captured)):
            return None  # only what was computed from them goes in
        if (
            self.depth == _DEEPEST
            or code.co_flags & _RUNS_LATER
            or vocabulary.REFLECTIVE.intersection(code.co_names)
        ):
            return None
        try:
            # A new function has no __wrapped__ or __signature__ to stand in for its code's.
            bare = types.FunctionType(code, {}, None, function.__defaults__, function.__closure__)
            bare.__kwdefaults__ = function.__kwdefaults__
            bound = inspect.signature(bare).bind(*unnamed, **named)
        except TypeError:
            return None
        parameters = {name: _bound_value(bound, name) for name in bound.signature.parameters}
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            if cell != types.CellType():
                parameters[name] = known(cell.cell_contents)
        parameters.update(zip(code.co_freevars, captured, strict=False))
        if "implicit0" in parameters:  # what `inspect` calls the iterator of a comprehension
            parameters[".0"] = parameters["implicit0"]
        self.depth += 1
        result = Frame(function, self.effects, self.call).run(parameters, self._count_step)
        self.depth -= 1
        return result

    def _count_step(self) -> None:
        self.steps += 1
        if self.steps > _MOST_STEPS:
            raise OverflowError


def _is_value_class(cls: type) -> bool:
    """Any other class may keep what it is given."""
    is_scalar = issubclass(cls, np.generic) or type(cls).__name__ == "_ScalarMeta"
    return cls.__module__ == "builtins" or is_scalar or cls.__name__ == "Parameter"


def _is_takes(function: object) -> bool:
    return (
        isinstance(function, types.FunctionType) and "_takes_views" in function.__code__.co_freevars
    )


def _bound_value(bound: inspect.BoundArguments, name: str) -> Value:
    parameter = bound.signature.parameters[name]
    if parameter.kind == parameter.VAR_POSITIONAL:
        return values.sequence(bound.arguments.get(name, ()))
    if parameter.kind == parameter.VAR_KEYWORD:
        return values.mapping(bound.arguments.get(name, {}).items())
    value: Value = bound.arguments.get(name) or known(parameter.default)
    return value
