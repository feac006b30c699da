"""The functions of hooks.cpp, and the library's own settings for a block.

It is built on first use, since the benchmarks and the ports use it without a build of the tests.
"""

import contextlib
import enum
import functools
import importlib.util
import subprocess
import sysconfig
import threading
import zlib
from pathlib import Path

from viewbridge import _core

SOURCE = Path(__file__).resolve().with_suffix(".cpp")
ROOT = SOURCE.parents[2]

# As in C++.
OrderingMode = enum.IntEnum("OrderingMode", "events fences none", start=0)
Route = enum.IntEnum("Route", "fastest fused vendor", start=0)
Fused = enum.IntEnum(
    "Fused",
    "solve_one solve inv det lu_factor lu_solve cholesky cho_solve qr eigh svd solve_tridiagonal",
    start=0,
)


@functools.cache
def _module():
    bindings = Path(_core.__file__)
    built = ROOT / "build" / "hooks" / f"{zlib.crc32(bytes(bindings)):x}.so"
    newest = max(path.stat().st_mtime for path in (SOURCE, bindings))
    if not built.exists() or built.stat().st_mtime < newest:
        built.parent.mkdir(parents=True, exist_ok=True)
        draft = built.with_suffix(f".{threading.get_native_id()}")  # others may be building it too
        folders = ROOT / "src", ROOT / "include", sysconfig.get_path("include")
        command = ["c++", "-std=c++17", "-shared", "-fPIC", *(f"-I{one}" for one in folders)]
        libraries = bindings, bindings.with_name("libviewbridge.so")
        subprocess.run([*command, SOURCE, *libraries, "-o", draft], check=True)
        draft.replace(built)
    return importlib.util.module_from_spec(importlib.util.spec_from_file_location("_hooks", built))


def __getattr__(name):
    if name.startswith("_"):
        raise AttributeError(name)
    return getattr(_module(), name)


@contextlib.contextmanager
def setting(**values):
    """`exchange` in hooks.cpp has the names."""
    with contextlib.ExitStack() as stack:
        for name, value in values.items():
            stack.callback(_module().exchange, name, _module().exchange(name, value))
        yield
