"""The names that a captured function leads to, so that no replay misses a new value for one."""

import collections
import contextlib
import dis
import functools
import gc
import itertools
import operator
import sys
import types
import weakref
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from viewbridge._graphs import MOST_OBJECTS, Opaque, is_array, is_users

_MOST_ENTRIES = 4096  # of a longer container, only the length counts
_PLAIN = (int, float, complex, str, bytes)
_COLLECTIONS = (list, set, collections.deque)
_FIXED = (tuple, types.MethodType, functools.partial, property, staticmethod, classmethod)
_NO_READS = ("LOAD_GLOBAL", "STORE", "DELETE")
_TENSOR_START = 168  # bytes of PyTorch's C++ tensor, with its storage, shape, strides and offset


class Bindings(Opaque):
    """Globals, attributes and entries of containers, with the values that they last had.

    Whenever one changes, so does a dict in `tables` or the memory of one of `spans`. C++ watches
    those without the GIL, and calls `update` only then.
    """

    def __init__(self, *roots: object) -> None:
        self.tables: list[dict[Any, Any]] = []
        self.spans: list[tuple[int, int]] = []  # addresses and sizes
        self._readers: list[Callable[[], object]] = []
        self._held: dict[int, object] = {}  # for the sake of `spans`
        self._tensors: list[Any] = []
        self.needs_gil = False
        self._walk(roots)
        if sys.version_info < (3, 12):  # there a dict holds a count of its changes
            self.spans += map(_span_of, self.tables)
        self._addresses = [tensor._cdata for tensor in self._tensors]
        self.spans += [(address, _TENSOR_START) for address in self._addresses]
        self._values = [read() for read in self._readers]

    def can_be_watched(self) -> bool:
        """A list moves its entries as it grows, so only Python may read those."""
        addresses = [tensor._cdata for tensor in self._tensors]
        return not self.needs_gil and addresses == self._addresses

    def update(self) -> list[int]:
        """Gives those that have changed since the last time."""
        old, new = self._values, [read() for read in self._readers]
        moved = itertools.compress(itertools.count(), map(operator.is_not, old, new))
        changed = [place for place in moved if not _is_same(old[place], new[place])]
        self._values = new  # last, or another thread could find no change and replay
        return changed

    def ignore_changed(self) -> None:
        """After a capture. What the function itself changes, such as a counter, stays frozen."""
        for place in reversed(self.update()):
            del self._readers[place], self._values[place]

    def _walk(self, roots: Iterable[object]) -> None:
        """An attribute counts once some code that was found names it."""
        names = {"forward", "backward", "__wrapped__"}
        seen = self._held
        namespaces: list[tuple[object, dict[str, Any], set[str]]] = []
        waiting = collections.deque(roots)
        searched = name_count = 0  # a namespace is searched again only for new names
        while waiting and len(seen) < MOST_OBJECTS:
            one = waiting.popleft()
            if id(one) not in seen and not isinstance(one, _PLAIN):
                seen[id(one)] = one
                waiting += self._parts_of(one, names)
                if (table := _namespace_of(one)) is not None:
                    namespaces.append((one, table, set()))
            if waiting:
                continue
            first = searched if len(names) == name_count else 0
            searched, name_count = len(namespaces), len(names)
            for owner, table, known in namespaces[first:]:
                keys = _keys_of(owner, table, names) - known
                known |= keys
                waiting += self._bind(table, keys)
        if names & {"getattr", "hasattr", "vars", "__dict__"}:  # which may find a new attribute
            for _, table, _ in namespaces:
                self._count_entries(table)
        self.tables = list({id(table): table for table in self.tables}.values())

    def _bind(self, table: dict[Any, Any], keys: Iterable[object]) -> list[object]:
        readers = [functools.partial(dict.get, table, key) for key in keys]
        self._readers += readers
        self.tables += [table] * bool(readers)
        return [read() for read in readers]

    def _count_entries(self, table: dict[Any, Any]) -> None:
        self.tables.append(table)
        self._readers.append(functools.partial(dict.__len__, table))

    def _parts_of(self, one: Any, names: set[str]) -> Iterator[object]:
        if is_array(one):
            if getattr(one, "is_cuda", False) and one.layout == sys.modules["torch"].strided:
                self._tensors.append(one)
                self._readers.append(
                    functools.partial(_elements_of, one)
                )  # for `weight.data = other`
                self.spans.append(_span_of(one))
        elif isinstance(one, weakref.ProxyTypes):
            return  # it claims its referent's class
        elif isinstance(one, types.FunctionType):
            if is_users(one.__globals__.get("__name__")):
                yield from (one.__closure__, one.__defaults__, one.__kwdefaults__)
                global_names, attributes = _names_in(one.__code__)
                names |= attributes | global_names & {"getattr", "hasattr", "vars"}
                yield from self._bind(one.__globals__, global_names)
            elif not hasattr(one, "__wrapped__"):
                yield one.__closure__
        elif isinstance(one, type):
            yield one.__bases__
        else:
            yield type(one)
            yield from self._contents_of(one)

    def _contents_of(self, one: Any) -> Iterable[object]:
        if isinstance(one, dict):
            self._count_entries(one)
            return self._bind(one, list(dict.keys(one))) if len(one) <= _MOST_ENTRIES else ()
        is_collection = isinstance(one, _COLLECTIONS)
        if not is_collection and (slots := _slots_of(type(one))):
            # One by one, since the function may change one of them itself.
            readers = [functools.partial(_read_slot, slot, one) for slot in slots]
            self.spans.append(_span_of(one))
            self._readers += readers
            return [read() for read in readers]
        if not (is_collection or isinstance(one, types.CellType)):
            return _referents_of(one) if isinstance(one, _FIXED) else ()
        self.spans.append(_span_of(one))
        if is_collection and len(one) > _MOST_ENTRIES:
            self._readers.append(one.__len__)
            return ()
        self.needs_gil |= is_collection and len(one) != 0
        self._readers.append(functools.partial(_referents_of, one))
        return _referents_of(one)


def _referents_of(one: object) -> tuple[object, ...]:
    return tuple(gc.get_referents(one))


def _span_of(one: object) -> tuple[int, int]:
    """Its own fields, after the count of references."""
    return id(one) + object.__basicsize__, type(one).__basicsize__ - object.__basicsize__


def _is_same(old: Any, new: Any) -> bool:
    if old is new or type(old) is not type(new):
        return old is new
    if type(old) is tuple:
        return len(old) == len(new) and all(map(_is_same, old, new))
    return isinstance(old, _PLAIN) and repr(old) == repr(new)  # which tells -0.0 from 0.0


def _elements_of(tensor: Any) -> tuple[int, ...]:
    shape = () if tensor.is_nested else (*tensor.shape, *tensor.stride())
    return (tensor.data_ptr(), *shape)


def _slots_of(kind: type) -> list[types.MemberDescriptorType]:
    bases = (
        base for base in kind.__mro__ if "__slots__" in vars(base) and is_users(base.__module__)
    )
    members = (member for base in bases for member in vars(base).values())
    return [member for member in members if isinstance(member, types.MemberDescriptorType)]


def _read_slot(slot: types.MemberDescriptorType, one: object) -> object:
    try:
        return slot.__get__(one)
    except AttributeError:
        return None


def _namespace_of(one: object) -> dict[str, Any] | None:
    table = None
    if isinstance(one, type):
        table = gc.get_referents(vars(one))[0] if is_users(one.__module__) else None
    elif not is_array(one) and (not isinstance(one, types.ModuleType) or is_users(one.__name__)):
        with contextlib.suppress(AttributeError):
            table = object.__getattribute__(one, "__dict__")
    return table if isinstance(table, dict) else None


def _keys_of(owner: object, table: dict[str, Any], names: set[str]) -> set[str]:
    if isinstance(owner, type):
        methods = (key for key, value in table.items() if isinstance(value, types.FunctionType))
        return names & table.keys() | {key for key in methods if key[:2] == "__"} - {"__init__"}
    # A layer's own code is not read, and nor is a name that is computed.
    is_layer = isinstance(owner, getattr(sys.modules.get("torch.nn"), "Module", ()))
    is_computed = names & {"getattr", "vars", "__dict__"} and type(owner) is not types.ModuleType
    keys = set(table) if is_layer or is_computed else names & table.keys()
    # An object may yet get its own value for an attribute of its class.
    return keys.union(*(names & vars(base).keys() for base in type(owner).__mro__[:-1]))


@functools.lru_cache(1024)
def _names_in(code: types.CodeType) -> tuple[frozenset[str], frozenset[str]]:
    """The globals that it reads, and the attributes."""
    steps = [step for step in dis.get_instructions(code) if step.opcode in dis.hasname]
    global_names = frozenset(step.argval for step in steps if step.opname == "LOAD_GLOBAL")
    attributes = frozenset(step.argval for step in steps if not step.opname.startswith(_NO_READS))
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            inner = _names_in(constant)
            global_names, attributes = global_names | inner[0], attributes | inner[1]
    return global_names, attributes
