"""Lets a tensor over a View go to another process."""

import importlib
from multiprocessing.reduction import ForkingPickler
from typing import Any

from viewbridge import _core

_torch: Any = importlib.import_module("torch")
_reductions: Any = importlib.import_module("torch.multiprocessing.reductions")


def _reduce(tensor: Any) -> Any:
    """PyTorch would move the tensor itself to shared memory, away from its View."""
    is_plain = tensor.layout == _torch.strided and not tensor.is_nested and tensor.is_leaf
    if is_plain and _core.is_shared_with_view(tensor.untyped_storage().data_ptr()):
        tensor = tensor.detach().clone().requires_grad_(tensor.requires_grad)
    return _reductions.reduce_tensor(tensor)


ForkingPickler.register(_torch.Tensor, _reduce)
