"""Learned models for simulation codes, on Kokkos Views and any library's arrays.

Write `import viewbridge as vb`. A parameter named `array` takes anything that `asview` reads.
A function refuses an array or an option that it cannot use with `ConversionError`, and raises
`ImportError` if it needs a library that is missing.

The package ships its types, for `mypy --strict`. The arrays of PyTorch, CuPy, JAX and dpnp are
`Any` in them, so that checking needs none of those libraries.
"""

import importlib as _importlib
import typing as _typing

from viewbridge import linalg
from viewbridge._core import (
    ConversionError,
    CudaHostPinnedSpace,
    CudaSpace,
    CudaUVMSpace,
    HIPHostPinnedSpace,
    HIPManagedSpace,
    HIPSpace,
    HostSpace,
    Layout,
    LayoutLeft,
    LayoutRight,
    LayoutStride,
    MemoryPointer,
    MemorySpace,
    SYCLDeviceUSMSpace,
    SYCLHostUSMSpace,
    SYCLSharedUSMSpace,
    View,
    __version__,
    asview,
    create_mirror,
    create_mirror_view,
    deep_copy,
    empty,
    fence,
    from_dlpack,
    is_finalized,
    is_initialized,
    set_step,
    to_cupy,
    to_dpnp,
    to_jax,
    to_numpy,
    to_torch,
    to_xp,
    zeros,
)
from viewbridge._export import export
from viewbridge._lifecycle import finalize, initialize
from viewbridge._model import Model
from viewbridge._takes import takes

if _typing.TYPE_CHECKING:
    from viewbridge import tools
    from viewbridge import torch as torch  # not in __all__, where it would hide PyTorch
    from viewbridge._recording.dataset import Recording
    from viewbridge._recording.rows import Rows
else:

    def __getattr__(name: str) -> object:
        # On first use, since their imports would take several times as long as the rest.
        if name in ("tools", "torch"):
            return _importlib.import_module(f"viewbridge.{name}")
        if name in ("Recording", "Rows"):
            return getattr(_importlib.import_module("viewbridge._recording.dataset"), name)
        raise AttributeError(f"module 'viewbridge' has no attribute {name!r}")


__all__ = [
    "ConversionError",
    "CudaHostPinnedSpace",
    "CudaSpace",
    "CudaUVMSpace",
    "HIPHostPinnedSpace",
    "HIPManagedSpace",
    "HIPSpace",
    "HostSpace",
    "Layout",
    "LayoutLeft",
    "LayoutRight",
    "LayoutStride",
    "MemoryPointer",
    "MemorySpace",
    "Model",
    "Recording",
    "Rows",
    "SYCLDeviceUSMSpace",
    "SYCLHostUSMSpace",
    "SYCLSharedUSMSpace",
    "View",
    "__version__",
    "asview",
    "create_mirror",
    "create_mirror_view",
    "deep_copy",
    "empty",
    "export",
    "fence",
    "finalize",
    "from_dlpack",
    "initialize",
    "is_finalized",
    "is_initialized",
    "linalg",
    "set_step",
    "takes",
    "to_cupy",
    "to_dpnp",
    "to_jax",
    "to_numpy",
    "to_torch",
    "to_xp",
    "tools",
    "zeros",
]
