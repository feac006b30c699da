"""Copies of the arguments of an autograd operation, which no later write can reach."""

import copy
import importlib
import io
import pickle
import types
from typing import Any

import numpy as np

from viewbridge import _core

_torch: Any = importlib.import_module("torch")

# PyTorch would put a copy in plain host or device memory, which a C++ parameter may not accept.
_SPACES_THAT_TORCH_LACKS = (
    _core.CudaUVMSpace,
    _core.CudaHostPinnedSpace,
    _core.HIPManagedSpace,
    _core.HIPHostPinnedSpace,
)
_BUILT_IN = (type(None), bool, int, float, str, bytes, bytearray, tuple, list, dict, set, frozenset)
_CODE = (type, types.FunctionType, types.BuiltinFunctionType, types.ModuleType)


def copy_as_tensor(array: object) -> Any:
    """Copy any array within its memory space. On a GPU, PyTorch's pool spares the host a wait."""
    view = _core.asview(array)
    if view.space in _SPACES_THAT_TORCH_LACKS:
        return view.copy().to_torch()
    return view.to_torch(copy=True)


def _is_from_jax(value: object) -> bool:
    return str(type(value).__module__).partition(".")[0] in ("jax", "jaxlib")


def is_mutable_array(value: object) -> bool:
    """Whether it is a View, or an array of NumPy, PyTorch or a GPU library other than JAX."""
    if isinstance(value, _core.View | np.ndarray | memoryview | _torch.Tensor):
        return True
    kind = type(value)
    return not _is_from_jax(value) and (
        hasattr(kind, "__cuda_array_interface__") or hasattr(kind, "__sycl_usm_array_interface__")
    )


def _copy_of(array: Any) -> Any:
    """Of the same class where that can make one, in the same space and layout."""
    if _torch.is_tensor(array):
        return array.detach().clone().requires_grad_(array.requires_grad)
    if isinstance(array, memoryview):
        return np.array(array).data
    if not isinstance(array, _core.View):
        return array.copy(order="K") if hasattr(array, "copy") else _copy_of(_core.asview(array))
    if _core.asview(array).space is _core.CudaSpace and _torch.cuda.is_available():
        return _core.view_as(type(array), copy_as_tensor(array))
    return copy.copy(array)


def _can_be_rebuilt(value: Any) -> bool:
    if isinstance(value, _CODE) or type(value) is object or _is_from_jax(value):
        return False
    # The finalizer of a copy would release what the original still uses.
    if hasattr(type(value), "__del__"):
        return False
    try:
        return not isinstance(value.__reduce_ex__(pickle.HIGHEST_PROTOCOL), str)
    except Exception:  # each class refuses in a way of its own
        return False


class _Writer(pickle.Pickler):
    """Sets aside what a pickle cannot hold, and arrays that it would fetch from a device."""

    def __init__(self, value: object) -> None:
        file = io.BytesIO()
        super().__init__(file, pickle.HIGHEST_PROTOCOL)
        self.set_aside: dict[int, Any] = {}
        self.dump(value)
        self.pickled = file.getvalue()

    def persistent_id(self, value: Any) -> int | None:
        if type(value) in _BUILT_IN or isinstance(value, np.ndarray | pickle.PickleBuffer):
            return None
        if isinstance(value, _core.View) and _core.asview(value).space is _core.HostSpace:
            return None
        if not is_mutable_array(value) and _can_be_rebuilt(value):
            return None
        self.set_aside[id(value)] = value
        return id(value)


class _Reader(pickle.Unpickler):
    def __init__(self, pickled: bytes, set_aside: dict[int, Any]) -> None:
        super().__init__(io.BytesIO(pickled))
        self._set_aside = set_aside

    def persistent_load(self, key: int) -> Any:
        return self._set_aside[key]


class Snapshot:
    """The present state of any object, with all that it holds.

    Unlike `copy.deepcopy`, it shares a part that cannot be copied, such as a bound C++ object.
    """

    def __init__(self, value: object) -> None:
        written = _Writer(value)
        self._original = value
        self._pickled = written.pickled
        self._set_aside = written.set_aside
        self._arrays = {
            key: _copy_of(part) for key, part in written.set_aside.items() if is_mutable_array(part)
        }

    def value(self) -> Any:
        """Give the object itself if it is known to be as it was, and otherwise a new copy."""
        if not self._arrays and _Writer(self._original).pickled == self._pickled:
            return self._original
        arrays = {key: _copy_of(array) for key, array in self._arrays.items()}
        return _Reader(self._pickled, self._set_aside | arrays).load()
