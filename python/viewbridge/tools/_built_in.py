"""The tools that collect in C++."""

import contextlib
import errno
import json
import os
import sys
from collections.abc import Callable
from pathlib import Path

from viewbridge import _core
from viewbridge.tools._live_tables import Tables
from viewbridge.tools._tool import Tool
from viewbridge.tools._trace_path import open_unused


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
        """Give each table by name, from the last `start()` up to now.

        A table is a list of dicts, which `pandas.DataFrame` takes as it is.
        """
        if self._collector is None:
            raise RuntimeError("tables: this tool has not run. Call start(), or use `with`.")
        tables: Tables = json.loads(self._collector.tables())
        return tables


class Timer(_WithTables):
    """Times kernels, fences, sections and nested regions.

    A row of its table "times" is named by `regions` (the list of those around it), `kind` and
    `name`, and has `calls` and `seconds`. A region that is still open counts up to now.
    """

    def _start_collector(self) -> _core.Collector:
        return _core.start_timer(bool(self.requires_global_fencing))


class Memory(_WithTables):
    """Follows memory, in four tables.

    "spaces"
        For each `space`, its `allocations` and `high_water_bytes`.
    "labels"
        The same for each `space` and `label`.
    "leaks"
        For each `space` and `label`, the `allocations` and `bytes` that are still live, except
        Kokkos's own.
    "copies"
        For each `source` and `destination`, the `copies` and their `bytes`, without fills.
    """

    def _start_collector(self) -> _core.Collector:
        return _core.start_memory()


class Trace(_BuiltIn):
    """Writes a timeline for Perfetto to `path`.

    It never overwrites a file. Beside an earlier `trace.json` it writes `trace.run2.json`, or the
    next free number, and says so on stderr. `start` raises `OSError` for a path that cannot be
    opened.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._wanted = self._path = Path(path)

    @property
    def path(self) -> Path:
        """The file that the last `start()` chose."""
        return self._path

    def _start_collector(self) -> _core.Collector:
        try:
            self._path, descriptor = open_unused(self._wanted)
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT):
                raise
            _say(f"cannot write {error.filename}: {error.strerror}. The program goes on.")
            descriptor = os.open(os.devnull, os.O_WRONLY)
        else:
            if self._path != self._wanted:
                _say(f"{self._wanted} is in use already, so this trace goes to {self._path}.")
        try:
            fences = bool(self.requires_global_fencing)
            return _core.start_trace(os.fsencode(self._path), descriptor, fences)
        finally:
            os.close(descriptor)


def _say(text: str) -> None:
    with contextlib.suppress(OSError):  # the log may be on the disk that is full
        print(f"viewbridge: tool trace: {text}", file=sys.stderr)


class Nvtx(_BuiltIn):
    """Forwards kernels, fences, regions, sections and events to Nsight.

    `start` raises `RuntimeError` if NVTX's library is missing.
    """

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
