"""The tools that collect in C++."""

import json
import os
import sys
from collections.abc import Callable
from pathlib import Path

from viewbridge import _core
from viewbridge.tools._report import Tables
from viewbridge.tools._tool import Tool


class _BuiltIn(Tool):
    _collector: _core.Collector | None = None

    def _start_collector(self) -> _core.Collector:
        raise NotImplementedError

    def _begin(self) -> Callable[[bool], None]:
        collector = self._collector = self._start_collector()
        stop_callbacks = super()._begin()  # a subclass may have some

        def stop(at_exit: bool) -> None:
            stop_callbacks(at_exit)
            collector.stop()

        return stop


class _WithTables(_BuiltIn):
    def tables(self) -> Tables:
        """Give each table by name, as a list of rows, from the last `start()` up to now."""
        if self._collector is None:
            raise RuntimeError("tables: this tool has not run. Call start(), or use `with`.")
        tables: Tables = json.loads(self._collector.tables())
        return tables


class Timer(_WithTables):
    """Times kernels, fences, sections and nested regions, in the table "times"."""

    def _start_collector(self) -> _core.Collector:
        return _core.start_timer(bool(self.requires_global_fencing))


class Memory(_WithTables):
    """Follows memory, in the tables "spaces", "labels", "leaks" and "copies"."""

    def _start_collector(self) -> _core.Collector:
        return _core.start_memory()


class Trace(_BuiltIn):
    """Writes a timeline for Perfetto to `path`, which is complete once the tool has stopped."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._path = Path(path)

    def _start_collector(self) -> _core.Collector:
        self._path.touch()  # for an OSError that says what is wrong
        return _core.start_trace(os.fsencode(self._path), bool(self.requires_global_fencing))


class Nvtx(_BuiltIn):
    """Forwards kernels, fences, regions, sections and events to Nsight."""

    def _start_collector(self) -> _core.Collector:
        return _core.start_nvtx(os.fsencode(find_nvtx()))


def find_nvtx() -> str:
    """Give the path of NVTX's library in NVIDIA's wheels or toolkit, or an empty string."""
    toolkit = os.environ.get("CUDA_HOME", "/usr/local/cuda")
    wheels = [path for folder in sys.path for path in Path(folder).glob("nvidia/*/lib")]
    for folder in [*wheels, Path(toolkit, "lib64")]:
        for name in ("libnvtx3interop.so.1", "libnvToolsExt.so.1"):
            if (folder / name).exists():
                return str((folder / name).absolute())
    return ""
