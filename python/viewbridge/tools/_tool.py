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
    """Subclass it with a method for each callback that you want.

    A tool listens from `start()` to `stop()`, or for a `with` block. The callbacks are:

    `print_help(arg0)`, `parse_args(argc, argv)`, `init(seq, ver, device_count, device_info)`
        These fire only when Kokkos initializes. `device_info` is a `DeviceInfo` or None.
    `finalize()`
        It fires once, when the last Kokkos finalizes or else when Python exits.
    `begin_parallel_for(name, devid)`, `end_parallel_for(kernid)`
        The first returns an index from 0, which the second gets. There are such pairs for
        `parallel_reduce`, `parallel_scan` and `fence` too. If a beginning raises, its end is left
        out.
    `push_region(name)`, `pop_region()`, `profile_event(name)`, `declare_metadata(key, value)`
        The annotations.
    `create_profile_section(name)`
        It returns an index, which `start_profile_section`, `stop_profile_section` and
        `destroy_profile_section` get. A tool hears of an older section from Python when that next
        starts. A section that C++ made before any tool listened stays unknown.
    `allocate_data(handle, label, ptr, size)`, `deallocate_data(handle, label, ptr, size)`
        `handle` is a `SpaceHandle`.
    `begin_deep_copy(dst_handle, dst_name, dst_ptr, src_handle, src_name, src_ptr, size)`
        `end_deep_copy()` follows it.
    `dual_view_sync(label, ptr, to_device)`, `dual_view_modify(label, ptr, on_device)`
        The events of a `DualView`.

    These fire in a Kokkos that was built with `Kokkos_ENABLE_TUNING`:

    `declare_input_type(name, id, info)`, `declare_output_type(name, id, info)`
        `info` is a `VariableInfo`.
    `begin_context(context)`, `end_context(context, result)`
        `result` is the value of the goal's variable, or None.
    `declare_optimization_goal(context, id, goal)`
        `goal` is "minimize" or "maximize".
    `request_output_values(context, inputs, outputs)`
        Both are dicts from id to value. It returns a dict of the outputs to change, or None. A
        value that is no candidate is reported, and the defaults are kept.

    A callback may allocate, annotate and launch kernels. Other tools hear of that, and its own tool
    does not. Floating-point traps are off in it, and what the program's signal handlers raise
    meanwhile goes to the program. Starting a tool makes `sys.stdout` write each line at once, so
    that what the tool printed survives an abort.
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
