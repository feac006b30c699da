"""pykokkos-base's interface, over viewbridge. It ships no types.

Each member of the enumerations `dtype`, `device`, `memory_space`, `layout` and `memory_trait` is
also a name of this module, and `dtypes`, `devices` and so on are tuples of them. A `key` is a
member, its name or its number, and any other raises `ValueError`. An execution space may stand for
its memory space. `DefaultExecutionSpace`, `DefaultHostExecutionSpace`, `DefaultMemorySpace` and
`DefaultHostMemorySpace` follow the Kokkos that has attached by the time that they are read.

`initialize`, `finalize`, `is_initialized`, `is_finalized` and `tools` are viewbridge's own.
`version` and `version_info` give the release of pykokkos-base whose interface this is, `build_info`
the system and compiler, and `max_concrete_rank` the highest rank. `backend_version.openmp` is the
OpenMP version of the attached Kokkos, or -1. `libpykokkos` and `utility` are this module itself.
"""

# It is one file, so that it overwrites none of pykokkos-base, which wins where both are there.

import builtins as _builtins
import platform as _platform
import sys as _sys
from types import ModuleType as _ModuleType
from typing import Any as _Any

import viewbridge as _viewbridge
from viewbridge import _core
from viewbridge._compat import arrays as _arrays
from viewbridge._compat import enumerations as _enumerations
from viewbridge._compat import queries as _queries
from viewbridge._compat import scalars as _scalars
from viewbridge._compat import view as _view

# The release of pykokkos-base whose interface this is.
version = __version__ = "0.0.7"
version_info = (0, 0, 7)
build_info = {
    "library_architecture": _platform.machine(),
    "system_name": _platform.system(),
    "system_version": _platform.release(),
    **_core.build_info,
}
max_concrete_rank = 8

initialize = _viewbridge.initialize
finalize = _viewbridge.finalize
is_initialized = _viewbridge.is_initialized
is_finalized = _viewbridge.is_finalized
tools = _viewbridge.tools
complex_float32 = _scalars.complex_float32
complex_float64 = _scalars.complex_float64

for _module in (_arrays, _queries):
    globals().update({name: getattr(_module, name) for name in _module.__all__})
for _kind in _enumerations.ENUMERATIONS:
    globals().update(_kind.__members__, **{_kind.__name__: _kind})
    globals()[f"{_kind.__name__}s"] = tuple(_kind)

_FOR_KERNELS = ("random_pool", "KokkosExecutionSpace_", "KokkosView_", "KokkosDynRankView_")


def __getattr__(name: str) -> _Any:
    if name in _enumerations.DEFAULTS:
        return getattr(_enumerations.DEFAULTS[name], name)
    if name.startswith((*_FOR_KERNELS, "KokkosXorShift")):
        raise AttributeError(
            f"kokkos.{name} is a C++ object for pykokkos's compiled kernels, which need the "
            "original pykokkos-base package. Install that, or use kokkos.array for a View."
        )
    raise AttributeError(f"module 'kokkos' has no attribute {name!r}")


def _read_backend_version(name: str) -> _builtins.int:
    if name not in ("openmp", "openmp_target"):
        raise AttributeError(f"module 'kokkos.backend_version' has no attribute {name!r}")
    versions = [openmp for _, _, openmp in _core.describe_runtimes() if name == "openmp"]
    return max(versions, default=-1)


backend_version = _ModuleType("kokkos.backend_version")
vars(backend_version)["__getattr__"] = _read_backend_version
libpykokkos = utility = _sys.modules[__name__]
for _name in ("backend_version", "libpykokkos", "tools", "utility"):
    _sys.modules[f"kokkos.{_name}"] = globals()[_name]

__all__ = [name for name in globals() if not name.startswith("_")] + list(_enumerations.DEFAULTS)

_core.set_extension_view_class(_view.View)
