"""What the bindings need around a callback: mainly the classes of its arguments."""

import signal
import traceback
from typing import Any, NamedTuple


class SpaceHandle:
    """A memory space, by Kokkos's name for it, such as "Host" or "Cuda"."""

    __slots__ = ("name",)

    def __init__(self, name: str = "") -> None:
        self.name = name

    def __eq__(self, other: object) -> bool:
        return isinstance(other, SpaceHandle) and self.name == other.name

    def __hash__(self) -> int:
        return hash(self.name)

    def __repr__(self) -> str:
        return f"SpaceHandle({self.name!r})"


class DeviceInfo(NamedTuple):
    """A device. Kokkos itself passes None in place of one."""

    deviceID: int = 0  # noqa: N815


class ValueRange(NamedTuple):
    """The candidates of a tuning variable, as an interval. `value in range` tests its ends."""

    lower: float
    upper: float
    step: float
    open_lower: bool
    open_upper: bool

    def __contains__(self, value: Any) -> bool:
        is_above = value > self.lower if self.open_lower else value >= self.lower
        return bool(is_above and (value < self.upper if self.open_upper else value <= self.upper))


class VariableInfo(NamedTuple):
    """A tuning variable. Without `candidates` it may have any value of its type.

    `type` is `float`, `int` or `str`. `category` is "categorical", "ordinal", "interval" or
    "ratio".
    """

    type: type
    category: str
    candidates: list[Any] | ValueRange | None


def is_from_a_signal(error: BaseException) -> bool:
    """Tell whether one of the program's signal handlers raised it."""
    handlers = map(signal.getsignal, signal.valid_signals())
    codes = {getattr(getattr(handler, "func", handler), "__code__", None) for handler in handlers}
    frames = traceback.walk_tb(error.__traceback__)
    return isinstance(error, KeyboardInterrupt) or any(frame.f_code in codes for frame, _ in frames)
