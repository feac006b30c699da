"""Names, numbers and availability of the enumerations' members."""

import enum
from types import ModuleType
from typing import Any

import numpy as np

from viewbridge import _core
from viewbridge._compat.enumerations import (
    Key,
    device,
    dtype,
    layout,
    member_of,
    memory_space,
    memory_trait,
    space_of,
)

__all__ = [
    "convert_dtype",
    "get_device_available",
    "get_dtype",
    "get_execution_space",
    "get_execution_space_available",
    "get_host_accessible",
    "get_layout",
    "get_layout_available",
    "get_memory_space",
    "get_memory_space_available",
    "get_memory_trait",
    "get_memory_trait_available",
    "read_dtype",
]


def _translate(key: Key, member: enum.IntEnum) -> str | int:
    return int(member) if isinstance(key, str) else member.name


def get_dtype(key: Key) -> str | int:
    """Give a value's name, or a name's integer."""
    return _translate(key, member_of(dtype, key))


def get_layout(key: Key) -> str | int:
    """Give a value's name, or a name's integer."""
    return _translate(key, member_of(layout, key))


def get_execution_space(key: Key) -> str | int:
    """Give a value's name, or a name's integer."""
    return _translate(key, member_of(device, key))


def get_memory_space(key: Key) -> str | int:
    """Give a value's name, or a name's integer."""
    return _translate(key, space_of(key))


def get_memory_trait(key: Key) -> str | int:
    """Give a value's name, or a name's integer."""
    return _translate(key, member_of(memory_trait, key))


def get_memory_space_available(key: Key) -> bool:
    """Tell whether `array` can allocate in that space."""
    name = space_of(key).name
    return name in _core.MemorySpace.__members__ and _core.is_available(name)


def get_host_accessible(key: Key) -> bool:
    """Tell whether that space is available, and the host can read it."""
    on_device = (memory_space.CudaSpace, memory_space.HIPSpace, memory_space.SYCLDeviceUSMSpace)
    return space_of(key) not in on_device and get_memory_space_available(key)


def get_execution_space_available(key: Key) -> bool:
    """Tell whether an attached Kokkos has that back end, or a GPU of its kind is there."""
    wanted = member_of(device, key)
    if any(wanted.name in back_ends for back_ends, _, _ in _core.describe_runtimes()):
        return True
    if wanted in (device.Cuda, device.HIP, device.SYCL):
        return get_memory_space_available(wanted)
    return wanted is device.Serial


get_device_available = get_execution_space_available


def get_layout_available(key: Key) -> bool:
    """Tell whether `array` can allocate in that layout."""
    return member_of(layout, key) is not layout.LayoutStride


def get_memory_trait_available(key: Key) -> bool:
    """Tell whether `array` accepts that trait, as it does each."""
    return member_of(memory_trait, key) in memory_trait


def convert_dtype(_dtype: Key, _module: ModuleType | None = None) -> Any:
    """Give the scalar type of NumPy, or of another module, for a Kokkos dtype."""
    return getattr(_module or np, member_of(dtype, _dtype).dtype.name)


def read_dtype(_dtype: Any) -> Any:
    """Give the Kokkos dtype for a name, a number or a NumPy type. Anything else is returned."""
    try:
        return member_of(dtype, _dtype)
    except ValueError:
        pass
    try:
        found = np.dtype(_dtype)
    except TypeError:
        return _dtype
    return next((member for member in dtype if member.dtype == found), _dtype)
