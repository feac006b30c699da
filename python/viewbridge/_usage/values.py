"""What is known about a variable, without running the code."""

import dataclasses
import enum
from collections.abc import Iterable
from dataclasses import dataclass, field


class Tie(enum.IntEnum):
    """How closely a value is tied to the memory of an argument, from the closest."""

    WHOLE = enum.auto()
    PART = enum.auto()  # y[1:]
    POSSIBLE = enum.auto()  # y[i], which is a copy if i is a mask
    DOUBTFUL = enum.auto()  # y.reshape(-1), where y is not row-major


class Index(enum.Enum):
    """What a value selects as a subscript."""

    ALL = enum.auto()
    SLICE = enum.auto()
    INTEGER = enum.auto()
    MASK = enum.auto()  # what a comparison gives
    UNKNOWN = enum.auto()


@dataclass(frozen=True)
class Value:
    """The arrays of a call are numbered from 0."""

    arrays: frozenset[int] = frozenset()  # whose memory it may be, or may hold as a container
    tie: Tie = Tie.WHOLE
    sources: frozenset[int] = frozenset()  # whose old values it was computed from
    index: Index = Index.UNKNOWN
    constant: object = None  # a key, or the names of keyword arguments
    entries: tuple[tuple[object, "Value"], ...] | None = None
    is_dict: bool = False
    receiver: "Value | None" = None  # for an attribute, which may be a method
    name: str = ""
    identity: int = 0  # of `known`, whose own == may do anything
    known: object = field(default=None, compare=False)
    variable: str = field(default="", compare=False)  # that it was just loaded from

    @property
    def is_tracked(self) -> bool:
        return bool(self.arrays or self.sources)

    @property
    def items(self) -> list["Value"]:
        return [value for _, value in self.entries or ()]

    def loosened(self, tie: Tie) -> "Value":
        return Value(self.arrays, max(self.tie, tie), self.sources)


UNKNOWN = Value()


def known(thing: object) -> Value:
    return Value(identity=id(thing), known=thing)


def constant(thing: object) -> Value:
    if isinstance(thing, tuple):
        return dataclasses.replace(sequence(map(constant, thing)), constant=thing)
    if thing is ... or thing is None or thing == slice(None):
        index = Index.ALL
    elif isinstance(thing, slice):
        index = Index.SLICE
    else:
        index = Index.INTEGER if type(thing) is int else Index.UNKNOWN
    return Value(index=index, constant=thing)


def any_of(values: Iterable[Value]) -> Value:
    """One value that stands for each of them."""
    first, *others = list(values) or [UNKNOWN]
    if all(other == first for other in others):
        return first
    return _union([first, *others])


def _union(values: list[Value]) -> Value:
    return Value(
        frozenset().union(*(value.arrays for value in values)),
        max((value.tie for value in values), default=Tie.WHOLE),
        frozenset().union(*(value.sources for value in values)),
    )


def sequence(values: Iterable[Value]) -> Value:
    items = list(values)
    kinds = {item.index for item in items}
    if kinds & {Index.MASK, Index.UNKNOWN}:
        index = Index.MASK if Index.MASK in kinds else Index.UNKNOWN
    else:
        index = kinds.pop() if len(kinds) == 1 else Index.SLICE
    return dataclasses.replace(_union(items), index=index, entries=tuple(enumerate(items)))


def mapping(entries: Iterable[tuple[object, Value]]) -> Value:
    """A key is None where it is not a constant."""
    pairs = tuple(entries)
    return dataclasses.replace(_union([value for _, value in pairs]), entries=pairs, is_dict=True)


def element_of(value: Value) -> Value:
    """What a loop over it gives."""
    if value.entries is None:
        return value.loosened(Tie.POSSIBLE)
    return UNKNOWN if value.is_dict else any_of(value.items)
