"""Tools that run side by side."""

import atexit
import contextlib
import io
import sys
import threading  # noqa: F401  Python would wait at exit for a courier that imported this first.
from collections.abc import Callable
from typing import TypeVar

from viewbridge import _core
from viewbridge.tools import _arguments

AnyTool = TypeVar("AnyTool", bound="Tool")

_core.set_argument_classes(_arguments)

# By identity, since a subclass may define equality.
_running: dict[int, tuple["Tool", Callable[[bool], None]]] = {}


class Tool:
    """Subclass it with a method for each callback that you want, such as `begin_parallel_for`.

    It listens from `start()` to `stop()`, or for a `with` block.
    """

    requires_global_fencing = True
    """Whether the device is idle when a kernel or region begins and ends. `start` reads it."""

    def start(self: AnyTool) -> AnyTool:
        """Begin to listen, unless it does already."""
        if id(self) not in _running:
            _running[id(self)] = self, self._begin()
        return self

    def stop(self) -> None:
        """Stop listening. Its `finalize` does not fire."""
        if id(self) in _running:
            _running.pop(id(self))[1](False)

    def __enter__(self: AnyTool) -> AnyTool:
        return self.start()

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def _begin(self) -> Callable[[bool], None]:
        """Start, and give the function that stops. That is told whether Python is exiting."""
        functions = {name: getattr(self, name, None) for name in _core.callback_positions}
        callbacks = _core.Callbacks()
        update(callbacks, functions, self.requires_global_fencing)
        return callbacks.stop


def update(callbacks: _core.Callbacks, functions: dict[str, object], wants_fences: bool) -> None:
    """Set those callbacks, or none if one of them is wrong."""
    for name, function in functions.items():
        if function is not None and not callable(function):
            raise TypeError(f"tools: expected a callable or None as {name}, got {function!r}.")
    if any(function is not None for function in functions.values()):
        _write_each_line_at_once()
    positions = _core.callback_positions
    callbacks.update({positions[name]: f for name, f in functions.items()}, bool(wants_fences))


def _write_each_line_at_once() -> None:
    """So that what a callback prints outlasts an abort. A flush would cost every event."""
    stream = sys.stdout
    if isinstance(stream, io.TextIOWrapper) and not stream.line_buffering:
        with contextlib.suppress(OSError, ValueError):  # it is full or closed, as a print will say
            stream.reconfigure(line_buffering=True)


def count_running() -> int:
    return len(_running)


def _stop_at_exit() -> None:
    # Kokkos may go on firing, from static destructors, after Python has gone.
    with contextlib.ExitStack() as endings:
        while _running:
            endings.callback(_running.popitem()[1][1], True)


atexit.register(_stop_at_exit)
