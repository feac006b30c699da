"""pykokkos-base's enumerations, with its numbers. Of equal members, the first is the canonical."""

import enum
import operator
from collections.abc import Callable
from typing import Any, SupportsIndex, TypeVar

import numpy as np

from viewbridge import _core


class _Member(enum.IntEnum):
    def __eq__(self, other: object) -> bool:
        if isinstance(other, (_core.MemorySpace, _core.Layout)):
            return self.name == other.name
        return int.__eq__(self, other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return int.__hash__(self)

    def __str__(self) -> str:
        return f"{type(self).__name__}.{self.name}"


class _Default:
    """Passes for a member, and follows the Kokkos that has attached by the time it is read."""

    def __init__(self, read_name: Callable[[], str]) -> None:
        self._read_name = read_name

    def __get__(self, instance: object, owner: type[enum.Enum]) -> Any:
        return owner[self._read_name()]


def _back_ends() -> list[str]:
    runtimes = _core.describe_runtimes()
    return runtimes[0][0] if runtimes else ["Serial"]


def _default_space() -> str:
    runtimes = _core.describe_runtimes()
    return (runtimes[0][1] if runtimes else "") or "HostSpace"


def _default_host_back_end() -> str:
    return next(name for name in _back_ends() if space_of(device[name]) == memory_space.HostSpace)


class dtype(_Member):
    int8 = signed_char = 0
    int16 = short = 1
    int32 = int = 2
    int64 = long = 3
    uint8 = unsigned_char = 4
    uint16 = unsigned_short = 5
    uint32 = unsigned = unsigned_int = 6
    uint64 = unsigned_long = 7
    float32 = float = 8
    float64 = double = 9
    complex_float32_dtype = complex_float_dtype = 10
    complex_float64_dtype = complex_double_dtype = 11

    @property
    def dtype(self) -> np.dtype[Any]:
        """With this, NumPy and `viewbridge.zeros` take a member as a dtype."""
        names = {"complex_float32_dtype": "complex64", "complex_float64_dtype": "complex128"}
        return np.dtype(names.get(self.name, self.name))


class device(_Member):
    Serial = 0
    Threads = 1
    OpenMP = 2
    Cuda = 3
    HPX = 4
    HIP = 5
    SYCL = 6
    OpenMPTarget = 7
    DefaultExecutionSpace = _Default(lambda: _back_ends()[0])
    DefaultHostExecutionSpace = _Default(_default_host_back_end)


class memory_space(_Member):
    HostSpace = Host = 0
    CudaSpace = 1
    CudaUVMSpace = 2
    CudaHostPinnedSpace = 3
    HBWSpace = 4
    HIPSpace = 5
    HIPHostPinnedSpace = 6
    HIPManagedSpace = 7
    OpenMPTargetSpace = 8
    SYCLSharedUSMSpace = 9
    SYCLDeviceUSMSpace = 10
    DefaultMemorySpace = _Default(_default_space)
    DefaultHostMemorySpace = _Default(lambda: "HostSpace")


class layout(_Member):
    LayoutRight = 0
    LayoutLeft = 1
    LayoutStride = 2


class memory_trait(_Member):
    Managed = 0
    Unmanaged = 1
    RandomAccess = 2
    Atomic = 3
    Restrict = 4
    Aligned = 5


ENUMERATIONS = (dtype, device, memory_space, layout, memory_trait)
DEFAULTS = {
    "DefaultExecutionSpace": device,
    "DefaultHostExecutionSpace": device,
    "DefaultMemorySpace": memory_space,
    "DefaultHostMemorySpace": memory_space,
}

Key = SupportsIndex | str | enum.Enum
Member = TypeVar("Member", bound=_Member)


def member_of(kind: type[Member], key: Key) -> Member:
    """The member with that name or number."""
    name = key.name if isinstance(key, enum.Enum) else key
    try:
        if not isinstance(name, str):
            return kind(operator.index(name))
        found: Member = getattr(kind, name) if DEFAULTS.get(name) is kind else kind[name]
    except (KeyError, TypeError, ValueError):
        choices = ", ".join(member.name for member in kind)
        raise ValueError(f"kokkos: expected a {kind.__name__} ({choices}), got {key!r}.") from None
    return found


def space_of(key: Key) -> memory_space:
    """The same for a memory space, for which an execution space may stand."""
    name = key.name if isinstance(key, device) else key
    if not isinstance(name, str) or name not in device.__members__:
        return member_of(memory_space, key)
    if name == "SYCL":
        return memory_space.SYCLSharedUSMSpace
    return memory_space.__members__.get(f"{name}Space", memory_space.HostSpace)
