"""Where pykokkos-base's Views differ from `viewbridge.View`."""

from typing import Any

import numpy as np

from viewbridge import _core
from viewbridge._compat import enumerations
from viewbridge._compat.scalars import complex_float32, complex_float64

_CPP_NAMES = {
    "float32": "float",
    "float64": "double",
    "float16": "Kokkos::Experimental::half_t",
    "bfloat16": "Kokkos::Experimental::bhalf_t",
    "complex64": "Kokkos::complex<float>",
    "complex128": "Kokkos::complex<double>",
    "bool": "bool",
}


class _Shape(list[int]):
    """Also equals a tuple, so that code written for `viewbridge.View` takes these Views."""

    def __eq__(self, other: object) -> bool:
        return list(self) == (list(other) if isinstance(other, tuple) else other)

    def __ne__(self, other: object) -> bool:
        return not self == other


def _as_key(key: Any) -> Any:
    return tuple(key) if isinstance(key, list) else key


class View(_core.View):
    """A `viewbridge.View` with the attributes and methods of pykokkos-base's.

    `shape` is a list, which also equals a tuple, and `bool(view)` is always true. A key may be a
    list with an index for each axis. An element is a Python number, a `complex_float32` or a
    `complex_float64`. `trait` and `dynamic` are recorded and change nothing.
    """

    trait = enumerations.memory_trait.Managed
    dynamic = False

    @property
    def shape(self) -> list[int]:  # type: ignore[override]
        return _Shape(super().shape)

    @property
    def space(self) -> Any:
        space = super().space
        return enumerations.memory_space.__members__.get(space.name, space)

    @property
    def layout(self) -> Any:
        return enumerations.layout[super().layout.name]

    @property
    def memory_space(self) -> Any:
        return self.space

    @property
    def memory_trait(self) -> enumerations.memory_trait:
        return self.trait

    @property
    def cpp_type(self) -> str:
        element = _CPP_NAMES.get(self.dtype.name, f"{self.dtype.name}_t")
        data = "const " * self.readonly + element + "*" * (0 if self.dynamic else self.ndim)
        parts = [data, f"Kokkos::{self.layout.name}", f"Kokkos::{self.space.name}"]
        if self.trait is not enumerations.memory_trait.Managed:
            parts.append(f"Kokkos::MemoryTraits<Kokkos::{self.trait.name}>")
        return f"Kokkos::{'DynRankView' if self.dynamic else 'View'}<{', '.join(parts)}>"

    def __getitem__(self, key: Any) -> Any:
        item = super().__getitem__(_as_key(key))
        if isinstance(item, _core.View):
            return adopt(item, self.trait, self.dynamic)
        if isinstance(item, np.complexfloating):
            return (complex_float32 if item.itemsize == 8 else complex_float64)(complex(item))
        return item.item()

    def __setitem__(self, key: Any, values: object) -> None:
        super().__setitem__(_as_key(key), values)

    def __bool__(self) -> bool:
        return True

    def __reduce__(self) -> tuple[Any, ...]:
        # Stored pickles name `adopt`, so it stays where it is.
        return adopt, (_core.asview(self), self.trait.name, self.dynamic)

    def copy(self) -> "View":
        return adopt(super().copy(), self.trait, self.dynamic)

    def __copy__(self) -> "View":
        return self.copy()

    def __deepcopy__(self, memo: object) -> "View":
        return self.copy()

    def deep_copy(self, src: object) -> None:
        """Copy `src` into this View."""
        _core.deep_copy(self, src)

    def create_mirror(self, copy: bool = True) -> "View":
        """Make a new View like this one on the host."""
        return adopt(_core.create_mirror(self, copy=bool(copy)), dynamic=self.dynamic)

    def create_mirror_view(self, copy: bool = True) -> "View":
        """Give the same memory if the host can write it, and otherwise a new mirror."""
        return adopt(_core.create_mirror_view(self, copy=bool(copy)), dynamic=self.dynamic)


def adopt(array: object, trait: enumerations.Key = "Managed", dynamic: bool = False) -> View:
    """Make a `View` over the memory of any array."""
    view = _core.view_as(View, array)
    view.trait = enumerations.member_of(enumerations.memory_trait, trait)
    view.dynamic = bool(dynamic)
    return view
