"""What is known about a variable, without running the code."""

import dataclasses
import enum
from collections.abc import Iterable
from dataclasses import dataclass, field
from types import CodeType


class Tie(enum.IntEnum):
    """How closely a value is tied to the memory of an argument, from the closest."""

    WHOLE = enum.auto()
    PART = enum.auto()  # y[1:]
    ROW = enum.auto()  # y[i] in a loop over i, which is a number if y has one axis
    POSSIBLE = enum.auto()  # y[i], which is a copy if i is a mask
    DOUBTFUL = enum.auto()  # np.asarray(y, dtype), or y.T.reshape(-1)
    COPY = enum.auto()  # y.reshape(-1), where y is not row-major


class Index(enum.Enum):
    """What a value selects as a subscript."""

    ALL = enum.auto()
    SLICE = enum.auto()
    INTEGER = enum.auto()
    COUNTER = enum.auto()  # of a loop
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
    record: type | None = None  # the class whose fields the entries are
    code: CodeType | None = None  # of an inner function, whose closure the entries are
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

    def entry(self, key: object) -> "Value | None":
        found = [value for own, value in self.entries or () if own is not None and own == key]
        return found[-1] if found else None

    def with_entries(self, entries: Iterable[tuple[object, "Value"]]) -> "Value":
        pairs = tuple(entries)
        whole = _union([value for _, value in pairs])
        return dataclasses.replace(
            whole, entries=pairs, is_dict=self.is_dict, record=self.record, code=self.code
        )

    def loosened(self, tie: Tie) -> "Value":
        return Value(self.arrays, max(self.tie, tie), self.sources)


UNKNOWN = Value()
COUNTER = Value(index=Index.COUNTER)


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
    tracked = [one for one in (first, *others) if one.is_tracked]
    if not tracked or len({(one.is_dict, one.record, one.code) for one in tracked}) > 1:
        return _union(tracked)
    if any(one.entries is None for one in tracked):
        return _union(tracked)
    keys = {tuple(key for key, _ in one.entries or ()) for one in tracked}
    if len(keys) > 1:
        return unordered(tracked[0], [item for one in tracked for item in one.items])
    columns = zip(*(one.items for one in tracked), strict=True)
    return tracked[0].with_entries(zip(keys.pop(), map(any_of, columns), strict=True))


def unordered(container: Value, items: Iterable[Value]) -> Value:
    """A container of the same kind with those entries, under keys that are not known."""
    return container.with_entries([(None, any_of(items))])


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
    elif Index.COUNTER in kinds:
        index = Index.COUNTER
    else:
        index = kinds.pop() if len(kinds) == 1 else Index.SLICE
    return dataclasses.replace(_union(items), index=index, entries=tuple(enumerate(items)))


def mapping(entries: Iterable[tuple[object, Value]]) -> Value:
    """A key is None where it is not a constant."""
    return Value(is_dict=True).with_entries(entries)


def element_of(value: Value) -> Value:
    """What a loop over it gives."""
    if value.entries is None:
        return value if value == COUNTER else value.loosened(Tie.ROW)
    return UNKNOWN if value.is_dict else any_of(value.items)
