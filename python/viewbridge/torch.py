"""Kokkos functions as operations of PyTorch's autograd.

Autograd counts only PyTorch's own writes to a tensor, and nothing can stop a kernel or another
library from writing. So no memory is shared between the caller, the functions and the graph.
"""

import importlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from viewbridge import _core
from viewbridge._snapshot import Snapshot, copy_as_tensor, is_mutable_array

__all__ = ["differentiable"]

_torch: Any = importlib.import_module("torch")


def differentiable(forward: Callable[..., Any], backward: Callable[..., Any]) -> Callable[..., Any]:
    """Make an autograd operation of two functions that take Views and return arrays.

    `forward(*arguments)` returns one array or a tuple of them. `backward(*arguments, *gradients)`
    also gets the gradient of each real or complex result, in that result's layout, and returns
    the gradient of each real or complex tensor among the arguments, or None for a zero.

    Each function gets a View of its own copy of each tensor, and its results are copied too.
    So it may work in place, and return a buffer that it will reuse. `backward` gets the values that
    `forward` got, even if the caller or the host has changed them since. A copy stays in its memory
    space, keeps LayoutLeft or LayoutRight, and is ordered against every stream, with no wait on the
    host. A LayoutStride parameter takes a tensor of any layout.

    Any other argument, such as a View, a NumPy array or a dict, goes to `forward` as it is, and
    `backward` gets it as `forward` left it. The call raises ValueError if `forward` has written to
    such an array, also inside a list or dict. In a GPU's memory only the first call checks that.

    Pass whatever may change before `backward` as an argument that Python can copy. A global, a
    captured variable and the inside of a C++ object without pickle support are read as they are by
    then. Asking for a second derivative raises, as do the `torch.func` transforms.
    """
    for role, function in ("forward", forward), ("backward", backward):
        if not callable(function):
            raise TypeError(
                f"differentiable: expected a callable as {role}, got {type(function).__name__}."
            )
    is_first_call = True

    def operation(*arguments: Any) -> Any:
        nonlocal is_first_call
        watch = _WriteWatch(arguments, reads_devices=is_first_call)
        is_recorded = _torch.is_grad_enabled() and any(map(_requires_gradient, arguments))
        _, is_several, *results = _Operation.apply(forward, backward, is_recorded, *arguments)
        watch.require_unchanged()
        is_first_call = False
        return tuple(results) if is_several else results[0]

    return operation


def _has_gradient(value: Any) -> bool:
    return bool(_torch.is_tensor(value) and (value.is_floating_point() or value.is_complex()))


def _requires_gradient(value: Any) -> bool:
    return bool(_torch.is_tensor(value) and value.requires_grad)


def _arrays_in(value: Any) -> Iterator[Any]:
    if is_mutable_array(value):
        yield value
    elif isinstance(value, list | tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            if _requires_gradient(item):
                raise TypeError(
                    "differentiable: autograd cannot see a tensor inside a "
                    f"{type(value).__name__}. Pass it as an argument of its own."
                )
            yield from _arrays_in(item)


class _WriteWatch:
    """Finds a write to an array that `forward` got uncopied.

    Nothing would tell whether `backward` needs the values from before that write or after it.
    """

    def __init__(self, arguments: Sequence[Any], reads_devices: bool) -> None:
        self._reads_devices = reads_devices
        self._watched = [
            (position, array, self._bytes_of(array))
            for position, argument in enumerate(arguments, 1)
            if not _torch.is_tensor(argument)
            for array in _arrays_in(argument)
        ]

    def _bytes_of(self, array: Any) -> bytes | None:
        if isinstance(array, np.ndarray):
            return array.tobytes()
        try:
            view = _core.asview(array)
        except _core.ConversionError:  # such as a sparse tensor, which no kernel can get either
            return None
        if view.space is not _core.HostSpace and not self._reads_devices:
            return None
        return _core.create_mirror(view, copy=True).data.tobytes()

    def require_unchanged(self) -> None:
        for position, array, before in self._watched:
            if self._bytes_of(array) != before:
                raise ValueError(
                    f"differentiable: forward wrote to argument {position}, which backward needs "
                    "as it was. Write to a copy, or pass it as a tensor of its own."
                )


def _private_copy(tensor: Any) -> Any:
    return copy_as_tensor(tensor.resolve_conj().resolve_neg())


def _as_view(value: Any) -> Any:
    return _core.asview(_private_copy(value)) if _torch.is_tensor(value) else value


def _new_tensor(role: str, array: Any) -> Any:
    try:
        return copy_as_tensor(array)
    except _core.ConversionError as error:
        raise TypeError(f"differentiable: expected arrays from {role}. {error}") from error


def _in_layout(gradient: Any, strides: tuple[int, ...]) -> Any:
    """Autograd picks a gradient's strides, and that of a sum has only one element in memory."""
    if gradient.stride() == strides:
        return _private_copy(gradient)
    return gradient.new_empty_strided(gradient.shape, strides).copy_(gradient)


def _gradient_for(argument: Any, array: Any) -> Any:
    if array is None:
        return None
    tensor = _new_tensor("backward", array)
    if tensor.shape != argument.shape:  # autograd would sum it down to size
        raise ValueError(
            f"differentiable: expected a gradient of shape {tuple(argument.shape)} from backward, "
            f"got {tuple(tensor.shape)}. Return them in the order of the arguments."
        )
    return tensor


def _run_backward(context: Any, tensors: Sequence[Any], gradients: Sequence[Any]) -> list[Any]:
    arguments = [
        snapshot.value() if tensor is None else _as_view(tensor)
        for tensor, snapshot in zip(tensors, context.snapshots, strict=True)
    ]
    incoming = [
        _core.asview(_in_layout(gradient, strides))
        for gradient, strides in zip(gradients, context.strides, strict=True)
        if strides is not None
    ]
    returned = context.function(*arguments, *incoming)
    arrays = list(returned) if isinstance(returned, tuple | list) else [returned]
    expected = sum(map(_has_gradient, tensors))
    if len(arrays) != expected:
        raise ValueError(
            f"differentiable: expected {expected} gradients from backward, got {len(arrays)}. "
            "Return one for each real or complex tensor, or None."
        )
    return [_gradient_for(one, arrays.pop(0)) if _has_gradient(one) else None for one in tensors]


class _FirstDerivative(_torch.autograd.Function):  # type: ignore[misc]
    """`once_differentiable` would let the gradient of a sum pass for a constant."""

    @staticmethod
    def forward(context: Any, gradient: Any, *dependencies: Any) -> Any:
        return gradient.clone()

    @staticmethod
    def backward(context: Any, gradient: Any) -> Any:
        raise RuntimeError(
            "differentiable: there is no second derivative. Detach the gradient, or write this "
            "step with PyTorch's operations."
        )


class _Operation(_torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(
        context: Any, forward: Any, backward: Any, is_recorded: bool, *arguments: Any
    ) -> Any:
        # An empty result, through which a gradient depends on the arguments and not their copies.
        link = _torch.empty(0, device="cpu")
        if is_recorded:
            tensors = [_private_copy(one) if _torch.is_tensor(one) else None for one in arguments]
            context.save_for_backward(link, *tensors)
        returned = forward(*map(_as_view, arguments))
        is_several = isinstance(returned, tuple | list)
        results = [_new_tensor("forward", one) for one in (returned if is_several else [returned])]
        if is_recorded:
            context.function = backward
            context.snapshots = [
                None if _torch.is_tensor(one) else Snapshot(one) for one in arguments
            ]
            context.strides = [one.stride() if _has_gradient(one) else None for one in results]
        context.mark_non_differentiable(*(one for one in results if not _has_gradient(one)))
        return link, is_several, *results

    @staticmethod
    def backward(context: Any, of_link: Any, of_flag: None, *gradients: Any) -> Any:
        link, *tensors = context.saved_tensors
        with _torch.no_grad():
            outgoing = _run_backward(context, tensors, gradients)
        if _torch.is_grad_enabled():
            outgoing = [
                None if one is None else _FirstDerivative.apply(one, link, *gradients)
                for one in outgoing
            ]
        return None, None, None, *outgoing
