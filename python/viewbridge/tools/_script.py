"""Makes a tool of a file's module-level functions, for `python -m viewbridge run`."""

import difflib
import importlib.util
import inspect
import os
import sys
from pathlib import Path

from viewbridge import _core
from viewbridge.tools._tool import Tool, count_running


def load(path: bytes) -> None:
    """Import the file, and start its callbacks."""
    file = Path(os.fsdecode(path))
    name = file.stem
    while name in sys.modules or name in sys.stdlib_module_names:
        name += "_"
    specification = importlib.util.spec_from_file_location(name, file)
    if specification is None or specification.loader is None:
        raise ImportError(f"expected a Python file as the tool, got {file}.")
    sys.path.append(str(file.parent))
    module = sys.modules[name] = importlib.util.module_from_spec(specification)
    running_before = count_running()
    specification.loader.exec_module(module)

    tool = Tool()
    for key, value in vars(module).items():
        # Some annotations, which the file may import, have the name of a callback.
        if key in _core.callback_positions and value is not getattr(_core, key, None):
            setattr(tool, key, value)
        elif inspect.isfunction(value) and value.__module__ == name:
            for close in difflib.get_close_matches(key, _core.callback_positions, 1, 0.85):
                _warn(file, f"{key} is not a callback. Did you mean {close}?")
    if not vars(tool) and count_running() == running_before:
        _warn(file, "it has no callback. Define one, such as begin_parallel_for(name, devid).")
    tool.requires_global_fencing = getattr(module, "requires_global_fencing", True)
    tool.start()


def _warn(file: Path, text: str) -> None:
    print(f"viewbridge: {file.name}: {text}", file=sys.stderr)
