"""What the capture of a function needs from Python: memory of its own, and the arrays it uses."""

import collections
import contextlib
import dataclasses
import gc
import sys
import types
from collections.abc import Callable, Iterable, Iterator
from typing import Any

MOST_OBJECTS = 100_000
_LIBRARIES = {"torch", "cupy", "numpy", "viewbridge", *sys.stdlib_module_names} - {"__main__"}

# By framework and capture stream. They are never dropped, since freeing waits for the whole device.
_pools: dict[tuple[str, int], Any] = {}


def with_own_memory(stream: int, device: int, action: Callable[[], None]) -> None:
    """Keep what `action` allocates from all other work, since every replay uses it again."""

    def pool_of(framework: str, make: Callable[[], Any]) -> Any:
        if (framework, stream) not in _pools:
            _pools[framework, stream] = make()
        return _pools[framework, stream]

    with contextlib.ExitStack() as scopes:
        if (torch := sys.modules.get("torch")) and torch.cuda.is_initialized():
            pool = pool_of("torch", torch.cuda.MemPool)
            scopes.enter_context(torch.cuda.use_mem_pool(pool, device))
            # The pool serves this thread alone, so autograd has to stay on it.
            scopes.enter_context(torch.autograd.set_multithreading_enabled(False))
        if cupy := sys.modules.get("cupy"):
            pool = pool_of("cupy", cupy.cuda.MemoryPool)
            scopes.enter_context(cupy.cuda.using_allocator(pool.malloc))
        action()


class Opaque:
    """What an earlier graph holds is not the function's, although its `takes` leads there."""


@dataclasses.dataclass(frozen=True)
class Found:
    arrays: list[Any]
    is_complete: bool

    def has_more_than(self, earlier: "Found") -> bool:
        known = set(map(_address_of, earlier.arrays))
        return earlier.is_complete and not known.issuperset(map(_address_of, self.arrays))


def arrays_of(*roots: object) -> Found:
    """The arrays that these functions and objects lead to, the nearest first."""
    seen = {id(root): root for root in roots}
    waiting = collections.deque(roots)
    arrays = []
    while waiting and len(seen) < MOST_OBJECTS:
        one = waiting.popleft()
        if is_array(one):
            arrays += _held_for(one)
            continue
        for part in _parts_of(one):
            if id(part) not in seen and not isinstance(part, (str, bytes, int, float)):
                seen[id(part)] = part
                waiting.append(part)
    return Found(arrays, not waiting)


def is_array(one: object) -> bool:
    return any(
        issubclass(type(one), getattr(sys.modules.get(module), name, ()))
        for module, name in (("torch", "Tensor"), ("cupy", "ndarray"), ("viewbridge", "View"))
    )


def _held_for(array: Any) -> list[Any]:
    """A tensor can be pointed at other memory, so a second one holds what it has now."""
    if hasattr(array, "is_cuda"):
        tensors = (array, array.grad if array.is_leaf else None)
        return [one.detach() for one in tensors if one is not None and one.is_cuda]
    return [array]


def _address_of(array: Any) -> int:
    if not hasattr(array, "is_cuda"):
        return id(array)
    return int(array.data_ptr()) if array.layout == sys.modules["torch"].strided else 0


def is_users(module: object) -> bool:
    return str(module).partition(".")[0] not in _LIBRARIES


def _parts_of(one: object) -> Iterable[object]:
    if isinstance(one, types.FunctionType):
        own = (one.__closure__, one.__defaults__, one.__kwdefaults__, one.__dict__)
        return (*own, *_globals_of(one)) if is_users(one.__module__) else own
    if isinstance(one, type):
        return (*vars(one).values(), *one.__bases__) if is_users(one.__module__) else ()
    if isinstance(one, (types.ModuleType, types.FrameType, types.CodeType, Opaque)):
        return ()
    return gc.get_referents(one)


def _globals_of(function: types.FunctionType) -> Iterator[object]:
    """Those that its code names, also as attributes of a module."""
    names = set(_names_in(function.__code__))
    for name in names & function.__globals__.keys():
        value = function.__globals__[name]
        yield value
        if isinstance(value, types.ModuleType):
            yield from (vars(value)[inner] for inner in names & vars(value).keys())


def _names_in(code: types.CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _names_in(constant)
