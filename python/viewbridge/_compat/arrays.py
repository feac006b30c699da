"""pykokkos-base's functions that make and copy Views."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from viewbridge import _core
from viewbridge._compat import enumerations
from viewbridge._compat.enumerations import Key, member_of, memory_space, memory_trait, space_of
from viewbridge._compat.queries import get_memory_space_available, read_dtype
from viewbridge._compat.view import View, adopt

__all__ = ["array", "create_mirror", "create_mirror_view", "deep_copy", "unmanaged_array"]

_RIGHT, _LEFT = enumerations.layout.LayoutRight, enumerations.layout.LayoutLeft


def array(
    shape_label_or_array: object,
    shape: Sequence[int] | None = None,
    label: str | None = None,
    array: object = None,
    dtype: Any = enumerations.dtype.double,
    space: Key = memory_space.HostSpace,
    layout: Key = _RIGHT,
    trait: Key | None = memory_trait.Managed,
    dynamic: bool = False,
    order: str | None = None,
) -> View:
    """Allocate a View of zeros, or wrap an array with no copy.

    The first argument is a label, a shape or an array. A wrapped array keeps its own dtype, space
    and strides. `order="F"` means `LayoutLeft`.
    """
    first = shape_label_or_array
    if isinstance(first, str) and label is None:
        label = first
    elif isinstance(first, (list, tuple)) and shape is None:
        shape = first
    elif array is None:
        array = first
    layout = _choose_layout(layout, order)
    trait = member_of(memory_trait, memory_trait.Managed if trait is None else trait)
    if array is not None:
        return adopt(_wrap(array, shape, space_of(space), layout), trait, dynamic)
    if shape is None:
        raise TypeError(f"array: expected a shape or an array after the label {label!r}, got none.")

    dtype, space = read_dtype(dtype), space_of(space)
    if space.name not in _core.MemorySpace.__members__:
        found = ", ".join(other.name for other in memory_space if get_memory_space_available(other))
        raise _core.ConversionError(f"array: {space.name} is not available. Use one of: {found}.")
    if label is None:
        data = getattr(dtype, "name", str(dtype)) + "*" * (0 if dynamic else np.size(shape))
        parts = [data, layout.name, space.name] + [trait.name] * (trait > memory_trait.Unmanaged)
        label = f"Kokkos{'DynRank' if dynamic else ''}View<{', '.join(parts)}>"
    view = _core.zeros(shape, dtype, space=space.name, layout=layout.name, label=label)
    return adopt(view, trait, dynamic)


unmanaged_array = array


def _choose_layout(layout: Key, order: str | None) -> enumerations.layout:
    if order not in (None, "C", "c", "F", "f"):
        raise ValueError(f"array: expected 'C' or 'F' as the order, got {order!r}.")
    layout = member_of(enumerations.layout, layout)
    return _LEFT if order in ("F", "f") and layout is _RIGHT else layout


def _is_column_major(view: _core.View) -> bool:
    strides = [
        stride for stride, extent in zip(view.strides, view.shape, strict=True) if extent > 1
    ]
    return view.size == 0 or strides == sorted(strides)


def _wrap(
    array: object, shape: Sequence[int] | None, space: memory_space, layout: enumerations.layout
) -> _core.View:
    view = _core.asview(array)
    if shape is not None and tuple(shape) != view.shape:
        view = _core.reshape_memory(view, shape, layout.name)
    # pykokkos-base would believe these two arguments, and misread the memory.
    ignored = [space.name] * (space.name not in ("HostSpace", view.space.name))
    if layout is _LEFT and not _is_column_major(view):
        ignored.append(layout.name)
    if ignored:
        warnings.warn(
            f"array: {' and '.join(ignored)} cannot apply to an array in {view.space.name} with "
            f"strides {view.strides}, which is wrapped as it is. To change it, allocate a View "
            "and use deep_copy.",
            stacklevel=3,
        )
    return view


def deep_copy(dst: object, src: object) -> None:
    """Copy `src` into `dst`."""
    _core.deep_copy(dst, src)


def create_mirror(src: object, copy: bool = False) -> View:
    """Make a new View like `src` on the host."""
    return (src if isinstance(src, View) else adopt(src)).create_mirror(copy)


def create_mirror_view(src: object, copy: bool = False) -> View:
    """Give the memory of `src` if the host can write it, and otherwise a new mirror."""
    return (src if isinstance(src, View) else adopt(src)).create_mirror_view(copy)
