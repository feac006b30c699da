"""One function for each slot, as in C++. Together they make up one tool."""

from collections.abc import Callable

from viewbridge import _core
from viewbridge.tools._tool import Tool, update

Callback = Callable[..., object] | None


class _Slots(Tool):
    def __init__(self) -> None:
        self._callbacks = _core.Callbacks()

    def _begin(self) -> Callable[[bool], None]:
        return self._callbacks.stop

    def set(self, functions: dict[str, object]) -> None:
        update(self._callbacks, functions, self.requires_global_fencing)
        self.start()


_slots = _Slots()


def setter(name: str) -> Callable[[Callback], None]:
    def set_callback(function: Callback) -> None:
        _slots.set({name: function})

    set_callback.__name__ = set_callback.__qualname__ = f"set_{name}_callback"
    set_callback.__module__ = "viewbridge.tools"
    set_callback.__doc__ = f"Call `function` at each {name}. None clears it."
    return set_callback


def set_requires_global_fencing(requires: bool) -> None:
    """Choose whether these callbacks find the device idle at kernels and regions."""
    _slots.requires_global_fencing = requires
    _slots.set({})
