"""Which arrays a call reads and writes, found element by element as it runs."""

# PyTorch's dispatch modes have no annotations.
# mypy: allow-untyped-calls

import dataclasses
import operator
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from viewbridge._export.arguments import Call, Values, tensors_in
from viewbridge._export.original import Original

# These need nothing of their first argument but its shape and type.
_OVERWRITERS = {"copy_", "fill_", "zero_"}
_IMITATORS = {"empty_like", "zeros_like", "ones_like", "full_like"}
_IMITATORS |= {"new_empty", "new_zeros", "new_ones", "new_full"}


@dataclasses.dataclass
class Usage:
    read: set[str] = dataclasses.field(default_factory=set)  # the result depends on what it held
    written: set[str] = dataclasses.field(default_factory=set)
    updated: set[str] = dataclasses.field(default_factory=set)  # computed with, and written
    has_float32: bool = False

    def __or__(self, other: "Usage") -> "Usage":
        return Usage(*map(operator.or_, vars(self).values(), vars(other).values()))


class _Watcher(TorchDispatchMode):
    def __init__(self, arrays: dict[str, torch.Tensor]) -> None:
        super().__init__()
        self.usage = Usage()
        self._names = {_address(array): name for name, array in arrays.items() if array.numel()}
        self._is_old = {
            name: torch.ones(array.numel(), dtype=torch.bool) for name, array in arrays.items()
        }

    def __torch_dispatch__(
        self, operation: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        schema, kind = operation._schema, operation.overloadpacket.__name__
        given = dict(zip((one.name for one in schema.arguments), args, strict=False)) | kwargs
        written = []
        for at, parameter in enumerate(schema.arguments):
            values = tree_leaves(given.get(parameter.name))
            is_blind = parameter.is_out or (at == 0 and kind in _OVERWRITERS | _IMITATORS)
            if not (is_blind or operation.is_view):
                self.note_read(values)
            if parameter.alias_info and parameter.alias_info.is_write:
                written += values
        for name, is_old in self._masks_of(written):
            self.usage.written.add(name)
            is_old.fill_(False)
        result = operation(*args, **kwargs)
        dtypes = [getattr(part, "dtype", None) for part in tree_leaves(result)]
        self.usage.has_float32 |= torch.float32 in dtypes
        return result

    def note_read(self, values: list[Any]) -> None:
        self.usage.read |= {name for name, is_old in self._masks_of(values) if is_old.any()}

    def _masks_of(self, values: list[Any]) -> list[tuple[str, torch.Tensor]]:
        """For each view of an argument, say which of its elements still hold the host's values."""
        return [
            (name, self._is_old[name].as_strided(view.shape, view.stride(), view.storage_offset()))
            for view in values
            if isinstance(view, torch.Tensor) and (name := self._names.get(_address(view)))
        ]


def _address(tensor: torch.Tensor) -> int:
    return tensor.untyped_storage().data_ptr() if tensor.layout is torch.strided else 0


def usage_of(original: Original, call: Call, values: Values) -> Usage:
    arrays = {name: tensor.clone() for name, tensor in tensors_in(values).items()}
    watcher = _Watcher(arrays)
    with watcher:
        result = original.call(call, values | arrays)
    watcher.usage.updated = watcher.usage.read & watcher.usage.written
    # What a partial write leaves is part of the output, and so is read.
    watcher.note_read([*result.values(), *(arrays[name] for name in watcher.usage.written)])
    return watcher.usage
