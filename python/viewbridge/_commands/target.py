"""The `module:function` that a command names, and its calls in a recording."""

import functools
import importlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from viewbridge import _core
from viewbridge._recording.dataset import Recording
from viewbridge._recording.layout import paths_of


def find_function(command: str, target: str) -> Callable[..., Any]:
    module, _, attribute = target.partition(":")
    if not (module and attribute) or module.startswith("."):
        raise ValueError(f"{command}: expected module:function, got {target!r}.")
    try:
        found: Any = functools.reduce(
            getattr, attribute.split("."), importlib.import_module(module)
        )
    except (ImportError, AttributeError) as error:
        raise ValueError(f"{command}: cannot load {target}: {error}. Check PYTHONPATH.") from error
    if not callable(found):
        raise ValueError(
            f"{command}: expected {target} to be callable, got {type(found).__name__}."
        )
    return found  # type: ignore[no-any-return]


def _is_recorded_to(path: Path) -> bool:
    """Whether the calls that a command makes would become a run of the recording that it reads."""
    whole = Path(os.environ.get("VIEWBRIDGE_RECORD") or "off").resolve()
    return path.resolve() in (whole, *paths_of(whole))


def open_calls(
    command: str, path: Path, target: str, function: str | None, **choices: Any
) -> Recording:
    """Choose `function`'s calls, or else the only function's, or else the target's."""
    if _is_recorded_to(path):  # the variable is left over from the run
        _core.stop_recording("")
    recording = Recording(path, function, **choices)
    if function is not None or len(recording.functions) < 2:
        return recording
    name = target.replace(":", ".")
    if name not in recording.functions:
        raise ValueError(
            f"{command}: the recording has calls of {', '.join(recording.functions)}. "
            "Choose one with --function."
        )
    return Recording(path, name, **choices)
