"""What each kind of operation means for the arrays of a call."""

import dataclasses
import inspect
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from viewbridge._usage import vocabulary
from viewbridge._usage.values import (
    COUNTER,
    UNKNOWN,
    Index,
    Tie,
    Value,
    any_of,
    element_of,
    known,
    sequence,
    unordered,
)

_TIES = {Index.ALL: Tie.WHOLE, Index.SLICE: Tie.PART, Index.COUNTER: Tie.ROW}


@dataclass(frozen=True)
class Array:
    """Stands for an array among the arguments."""

    number: int
    is_out: bool
    is_row_major: bool
    rank: int


@dataclass(frozen=True)
class Certain:
    """The arrays that every path to some point has written, and those that it has filled."""

    written: frozenset[int] = frozenset()
    filled: frozenset[int] = frozenset()

    def __and__(self, other: "Certain") -> "Certain":
        return Certain(self.written & other.written, self.filled & other.filled)


class Effects:
    """Gathers the facts that src/call/checks/usage.hpp describes, by their names there."""

    def __init__(self, arrays: Sequence[Array], is_immutable: bool) -> None:
        self.arrays = arrays
        self.outs = frozenset(array.number for array in arrays if array.is_out)
        self.is_immutable = is_immutable
        self.facts: defaultdict[str, set[int]] = defaultdict(set)
        self.certain = Certain()
        self._replaced: set[int] = set()  # what is read from these is the function's own work
        self._attributes: defaultdict[str, frozenset[int]] = defaultdict(frozenset)

    def note(self, fact: str, *values: Value) -> None:
        for value in values:
            self.facts[fact] |= value.arrays

    def compute(self, *operands: Value) -> Value:
        """A new value from those."""
        self.note("reads", *operands)
        replaced = self._replaced | self.certain.filled
        sources = (one.sources | (one.arrays - replaced) for one in operands)
        return Value(sources=frozenset().union(*sources))

    def escape(self, *operands: Value) -> Value:
        """Python code that cannot be followed gets them, and may write under a mask."""
        self.note("may_skip", *operands)
        return self.pass_to_compiled(*operands)

    def pass_to_compiled(self, *operands: Value) -> Value:
        self.note("escapes", *operands)
        # Such code is often given an out argument that it ignores.
        return self.compute(
            *(Value(one.arrays - self.outs, sources=one.sources) for one in operands)
        )

    def keep(self, value: Value, attribute: str = "") -> None:
        """It is stored where it outlives the call."""
        self.note("is_kept", value)
        self.facts["feeds_kept"] |= value.sources
        self._attributes[attribute] |= self.escape(value).sources

    def attribute(self, owner: Value, name: str) -> Value:
        if owner.record is not None:
            if inspect.isfunction(inspect.getattr_static(owner.record, name, None)):
                return Value(owner.arrays, owner.tie, owner.sources, receiver=owner, name=name)
            return owner.entry(name) or self.escape(owner)
        if not owner.arrays:
            sources = owner.sources | self._attributes[name]
        elif owner.entries is None and name in vocabulary.GIVES_ADDRESS:
            self.note("escapes", owner)
            return UNKNOWN
        elif owner.entries is None and name in ("data", "flat", "at", "T", "mT", "real", "imag"):
            return self._view(name, owner, []) or UNKNOWN
        else:
            sources = owner.sources
        if name.strip("_") in vocabulary.DESCRIBES and owner.is_tracked:
            return known(len)  # as harmless to call as to read
        return Value(owner.arrays, owner.tie, sources, receiver=owner, name=name)

    def subscript(self, owner: Value, index: Value) -> Value:
        if owner.record is not None:
            return self.escape(owner, index)
        if owner.entries is not None:
            self.compute(index)
            if index.index in (Index.ALL, Index.SLICE) and not owner.is_dict:
                return _with_any_entry(owner)
            return owner.entry(index.constant) or any_of(owner.items)
        if index.index == Index.MASK and not self.is_immutable:  # JAX's y.at[mask] is no copy
            return self.compute(owner, index)
        part = owner.loosened(_TIES.get(index.index, Tie.POSSIBLE))
        return dataclasses.replace(part, sources=part.sources | self.compute(index).sources)

    def store(self, owner: Value, index: Value, value: Value) -> Value:
        """`owner[index] = value`. Gives what the owner then is."""
        self.compute(index)
        if owner.record is not None:
            self.escape(owner, value)
        elif owner.entries is not None:
            return self.replace_entry(owner, index.constant, value)
        elif owner.arrays:
            result = self.compute(value)
            if len(owner.arrays) > 1:  # in fields[a][...] = fields[b], the keys may differ
                result = Value(sources=result.sources - self.outs)
            self.write(owner, result, index.index)
        elif value.is_tracked:
            # Only an array has such a subscript, and it copies.
            is_array = index.index in (Index.ALL, Index.SLICE, Index.MASK)
            self.keep(self.compute(value) if is_array else value)
            return self.compute(owner, value)
        return owner

    def replace_entry(self, container: Value, key: object, value: Value) -> Value:
        old = container.entry(key)
        if not (value.arrays and value.arrays <= container.arrays):  # as after fields["q"] += 1
            self.note("rebinds", old or container)
            self.keep(value)
        elif key is None:
            return container
        entries = container.entries or ()
        if old is not None:
            return container.with_entries(
                (own, value if own == key else one) for own, one in entries
            )
        if key is None:
            return unordered(container, [*container.items, value])
        return container.with_entries([*entries, (key, value)])

    def update(self, target: Value, *operands: Value) -> Value:
        """`target += operand`, and the like."""
        result = self.compute(target, *operands)
        if not target.arrays or self.is_immutable:
            return result
        if target.entries is not None:
            return self.escape(target, *operands)
        self.write(target, result, Index.INTEGER)
        return target

    def write(self, target: Value, value: Value, index: Index) -> None:
        is_sure = target.tie <= Tie.PART
        updated = target.arrays & value.sources
        self.facts["updates" if is_sure and updated == target.arrays else "may_update"] |= updated
        if target.tie >= Tie.DOUBTFUL:
            self.note("writes_copy", target)
        if target.tie == Tie.COPY:
            return
        self.note("writes", target)
        is_selective = index not in (Index.ALL, Index.INTEGER)
        if target.tie == Tie.DOUBTFUL and index == Index.SLICE:
            is_selective = False  # a write to a copy is likelier than an empty slice
        if is_selective or target.tie in (Tie.PART, Tie.ROW):
            self.note("may_skip", target)
        fills = target.tie == Tie.WHOLE and index == Index.ALL
        # `certain` cannot follow a loop over several arrays.
        fills_each = fills and len(target.arrays) > 1
        self._replaced |= (target.arrays if fills_each else target.arrays & self.outs) - updated
        if is_sure and len(target.arrays) == 1:
            filled = self.certain.filled | target.arrays if fills else self.certain.filled
            self.certain = Certain(self.certain.written | target.arrays, filled)

    def call_library(
        self, name: str, unnamed: list[Value], named: dict[str, Value], is_method: bool = False
    ) -> Value:
        """A function of an array library, or a method with its array or container first."""
        unnamed = [self.escape(one) if one.code or one.record else one for one in unnamed]
        named = {key: self.escape(one) if one.code else one for key, one in named.items()}
        if name == "dict" and not unnamed:
            return Value(is_dict=True).with_entries(named.items())
        if not unnamed:
            unnamed = [value for key, value in named.items() if key != "out"] or [UNKNOWN]
            if name in vocabulary.OVERWRITES or name.endswith("_"):
                return self.escape(*named.values())  # the target may be any of them
        first, *others = *unnamed, *(value for key, value in named.items() if key != "out")
        name = name.strip("_") if name.startswith("__") else name
        if name in vocabulary.DESCRIBES or name.endswith("_like") or name.startswith("new_"):
            return self.compute(*others) if name not in vocabulary.DESCRIBES else UNKNOWN
        if name in vocabulary.SHOWS:
            self.compute(first, *others)
            return UNKNOWN
        if name in vocabulary.IMITATES:
            others = [UNKNOWN for _ in others]
        if name in vocabulary.VIEWS_EACH and others:
            return sequence(one.loosened(Tie.PART) for one in unnamed)
        if result := self._container_call(name, first, others, is_method):
            return result
        if "out" in named:
            return self._call_with_out(named["out"], self.compute(first, *others), "where" in named)
        if name == "einsum" and len(unnamed) == 2:  # a view, unless it sums
            return Value(unnamed[1].arrays, Tie.DOUBTFUL, self.compute(*others).sources)
        if named.get("copy", UNKNOWN).constant is True:
            return self.compute(first, *others)
        if ("order" in named and name in vocabulary.SAME_IF_ROW_MAJOR) or (
            "copy" in named and name in ("array", "astype")
        ):
            name = "require"
        if first.arrays and first.entries is None and (result := self._view(name, first, others)):
            return result
        if first.arrays and (result := self._write_call(name, first, others, is_method)):
            return result
        if "copy" in named or ("inplace" in named and named["inplace"].constant is not False):
            self.compute(*others)
            return self.update(first.loosened(Tie.POSSIBLE))
        # NumPy's `out` may also come by position, after at least two other arguments.
        self.note("may_skip", *unnamed[2:] * (name != "where"))
        index = Index.MASK if name in vocabulary.GIVES_MASK else Index.UNKNOWN
        return dataclasses.replace(self.compute(first, *others), index=index)

    def _call_with_out(self, out: Value, result: Value, is_masked: bool) -> Value:
        for target in out.items if out.entries is not None else [out]:
            self.note("resizes", target)
            self.write(target, result, Index.UNKNOWN if is_masked else Index.ALL)
        return out if out.arrays else result

    def _container_call(
        self, name: str, first: Value, others: list[Value], is_method: bool
    ) -> Value | None:
        if name in ("zip", "enumerate"):
            columns = [first, *others] if name == "zip" else [COUNTER, first]
            rows = map(element_of, columns)
            return _with_any_entry(sequence([sequence(rows)]))
        if first.entries is None:
            if name == "items":  # of what is an array on one path and a dict on another
                return self.escape(first)
            return first.loosened(Tie.POSSIBLE) if name in vocabulary.PASSES_ENTRIES else None
        if name in vocabulary.PASSES_ENTRIES:
            is_keys = first.is_dict and name != "values"
            return UNKNOWN if is_keys else _with_any_entry(first)
        if name == "items":
            return _with_any_entry(sequence([sequence([UNKNOWN, any_of(first.items)])]))
        if name in ("get", "pop", "getitem") and others:
            return first.entry(others[0].constant) or any_of([*first.items, *others[1:]])
        if name in ("copy", "dict") and not others:
            return first
        if is_method and name == "update" and first.is_dict:  # which only rebinds entries
            self.keep(any_of(others))
            return UNKNOWN
        if is_method and name in vocabulary.STORES:
            self.keep(any_of(others))
        return self.escape(first, *others) if is_method or name == "dict" else None

    def _write_call(
        self, name: str, target: Value, others: list[Value], is_method: bool
    ) -> Value | None:
        if name in vocabulary.RESIZES:
            self.note("resizes", target)
            self.escape(target, *others)
        elif name in vocabulary.OVERWRITES:
            self.write(
                target, self.compute(*others), Index.ALL if others[1:] == [] else Index.SLICE
            )
        elif name in vocabulary.WRITES_SOME:
            self.write(target, self.compute(*others), Index.UNKNOWN)
        elif name == "ufunc.at":
            self.write(target, self.compute(target, *others), Index.UNKNOWN)
        elif name == "set" and self.is_immutable:  # the other elements pass through unchanged
            self.note("reads", target)
            return Value(target.arrays, Tie.DOUBTFUL, self.compute(*others).sources)
        elif name in vocabulary.UPDATES or name.endswith("_"):
            return self.update(target, *others)
        elif is_method and name in vocabulary.UPDATES_AS_METHOD:
            return self.update(target.loosened(Tie.POSSIBLE))
        else:
            return None
        return target

    def _view(self, name: str, array: Value, options: list[Value]) -> Value | None:
        if name in vocabulary.CONVERTS:
            self.note("converts", array)
        if name in vocabulary.SAME_IF_ROW_MAJOR:
            # One axis splits into any shape without a copy, whatever its stride.
            shares = all(
                one.is_row_major or (one.rank == 1 and name.startswith("reshape"))
                for one in map(self.arrays.__getitem__, array.arrays)
            )
            tie = Tie.WHOLE if shares else Tie.COPY
            if array.tie != Tie.WHOLE:
                tie = Tie.DOUBTFUL
        elif name in ("flatten", "astype"):  # PyTorch's flatten may share, but counts its writes
            tie = Tie.COPY
        elif name in vocabulary.SHARES_OR_COPIES or (name in vocabulary.CONVERTS and options):
            tie = Tie.DOUBTFUL
        elif name in vocabulary.SOME_ELEMENTS:
            tie = Tie.PART
        elif name in vocabulary.SAME_ELEMENTS:
            tie = Tie.WHOLE
        else:
            return None
        sources = array.sources | self.compute(*options).sources
        return Value(array.arrays, max(array.tie, tie), sources)


def _with_any_entry(container: Value) -> Value:
    """A list of its entries, in an order that is not known."""
    return unordered(UNKNOWN, container.items)
