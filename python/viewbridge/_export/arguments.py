"""An example call as a flat dict of named values, and the way back to arguments."""

import dataclasses
import inspect
import numbers
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NoReturn

import numpy as np
import torch

from viewbridge import _core

# Tensors on the CPU, numbers, booleans, strings, None and Opaque, by their names in a file.
Values = dict[str, Any]
# Given an argument's position, its keyword and the keys of the dicts that lead to an array.
Precision = Callable[[int, str | None, tuple[str, ...]], int]

_PROTOCOLS = ("__dlpack__", "__array__", "__array_interface__", "__cuda_array_interface__")
_REALS = {4: torch.float32, 8: torch.float64}


class ExportError(ValueError):
    """Our own refusal, as opposed to whatever the function or PyTorch raises."""

    def __init__(self, text: str) -> None:
        super().__init__(f"export: {text}")


class Opaque:
    """Stands for an argument such as a callback, which is an error only if it is used."""

    def __init__(self, name: str) -> None:
        self._name = name

    def _refuse(self, *arguments: object, **keywords: object) -> NoReturn:
        raise ExportError(
            f'the function uses "{self._name}", and a file takes only arrays, real numbers, '
            "booleans and strings. Export a function that does without it."
        )

    __call__ = __getattr__ = __getitem__ = __bool__ = __eq__ = _refuse


class _Entries(dict[Any, Any]):
    """A dict that tells when it is looked through, after which further entries would matter."""

    on_survey: Callable[[], object]

    def __getattribute__(self, name: str) -> Any:
        if name in ("keys", "values", "items", "copy"):
            self.on_survey()
        return super().__getattribute__(name)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.keys())

    def __len__(self) -> int:
        return len(self.keys())

    def __contains__(self, key: object) -> bool:
        return super().__contains__(key) or key in self.keys()

    def get(self, key: Any, default: Any = None) -> Any:
        if key not in self:
            return default
        return self[key]


def leaves_of(tree: Any, name: str) -> Values:
    if not isinstance(tree, Mapping | list | tuple):
        return {name: tree}
    leaves: Values = {}
    for key, item in tree.items() if isinstance(tree, Mapping) else enumerate(tree):
        for inner, leaf in leaves_of(item, f"{name}.{key}").items():
            _add(leaves, inner, leaf)
    return leaves


def _add(values: Values, name: str, value: Any) -> None:
    if name in values or name.endswith(":out"):
        raise ExportError(f'the name "{name}" would be ambiguous in the file. Rename that key.')
    values[name] = value


def tensors_in(values: Values) -> dict[str, torch.Tensor]:
    return {name: value for name, value in values.items() if type(value) is torch.Tensor}


@dataclasses.dataclass
class Call:
    parameters: list[str]
    positional: dict[str, Any]  # each argument as it was given, by its parameter's name
    keywords: dict[str, Any]
    defaults: dict[str, Any]  # of the parameters that were left out
    values: Values = dataclasses.field(default_factory=dict)
    read_only: set[str] = dataclasses.field(default_factory=set)
    # The type that each array had, of those that takes makes float32.
    narrowed: dict[str, torch.dtype] = dataclasses.field(default_factory=dict)
    # Of each list, and of each dict that the function has looked through.
    sizes: dict[str, int] = dataclasses.field(default_factory=dict)

    def arguments_from(self, values: Values) -> tuple[list[Any], dict[str, Any]]:
        args = [self._filled(tree, name, values) for name, tree in self.positional.items()]
        return args, {key: self._filled(tree, key, values) for key, tree in self.keywords.items()}

    def _filled(self, tree: Any, name: str, values: Values) -> Any:
        if isinstance(tree, Mapping):
            entries = _Entries(
                {key: self._filled(tree[key], f"{name}.{key}", values) for key in tree}
            )
            entries.on_survey = lambda: self.sizes.setdefault(name, len(tree))
            return entries
        if isinstance(tree, list | tuple):
            self.sizes[name] = len(tree)
            items = [self._filled(item, f"{name}.{at}", values) for at, item in enumerate(tree)]
            return items if isinstance(tree, list) else getattr(tree, "_make", tuple)(items)
        return values[name]


def bind(
    signature: inspect.Signature,
    args: Sequence[Any],
    kwargs: Mapping[str, Any],
    precision_for: Precision,
) -> Call:
    try:
        given = signature.bind(*args, **kwargs).arguments
    except TypeError as error:
        raise ExportError(
            f"the example arguments do not fit the function: {error}. Pass those of a real call."
        ) from error
    names: list[str] = []
    defaults = {}
    for name, parameter in signature.parameters.items():
        if parameter.kind is parameter.VAR_POSITIONAL:
            names += [f"{name}.{at}" for at in range(len(given.get(name, ())))]
        elif parameter.kind is parameter.VAR_KEYWORD:
            names += given.get(name, ())
        else:
            names.append(name)
            if name not in given:
                defaults[name] = parameter.default
    if any("," in name for name in names):
        raise ExportError(f"expected keywords without commas, got {list(kwargs)}. Rename them.")
    call = Call(names, dict(zip(names, args, strict=False)), dict(kwargs), defaults)
    for position, (name, tree) in enumerate(call.positional.items()):
        _take_apart(call, name, tree, (position, None), precision_for)
    for name, tree in kwargs.items():
        _take_apart(call, name, tree, (names.index(name), name), precision_for)
    return call


def _take_apart(
    call: Call,
    name: str,
    value: Any,
    place: tuple[int, str | None],
    precision_for: Precision,
    keys: tuple[str, ...] = (),
) -> None:
    if isinstance(value, Mapping):
        for key, item in value.items():
            _take_apart(call, f"{name}.{key}", item, place, precision_for, (*keys, key))
    elif isinstance(value, list | tuple):
        for at, item in enumerate(value):
            _take_apart(call, f"{name}.{at}", item, place, precision_for, keys)
    elif np.isscalar(value) or not any(hasattr(value, name) for name in _PROTOCOLS):
        _add(call.values, name, _plain(name, value))
    else:
        tensor = _copy_on_cpu(name, value)
        if tensor.is_floating_point() and (size := precision_for(*place, keys)):
            if size == 4:
                call.narrowed[name] = tensor.dtype
            tensor = tensor.to(_REALS[size])
        if isinstance(value, _core.View) and value.readonly:
            call.read_only.add(name)
        _add(call.values, name, tensor)


def _plain(name: str, value: Any) -> Any:
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, numbers.Real):
        return int(value) if isinstance(value, numbers.Integral) else float(value)
    return value if value is None or isinstance(value, str) else Opaque(name)


def _copy_on_cpu(name: str, array: Any) -> torch.Tensor:
    try:
        on_host = _core.to_numpy(array.detach() if torch.is_tensor(array) else array, copy=True)
        return torch.from_numpy(np.asarray(on_host, order="C"))
    except (TypeError, ValueError) as error:
        raise ExportError(f'cannot read the example for "{name}": {error}') from error
