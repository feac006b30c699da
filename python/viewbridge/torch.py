"""Kokkos functions as operations of PyTorch's autograd."""

import importlib
import weakref
from collections.abc import Callable, Sequence
from typing import Any

from viewbridge import _core

__all__ = ["differentiable"]

_torch: Any = importlib.import_module("torch")

# The storage of each result that is still alive, by its address.
_results: "weakref.WeakValueDictionary[int, Any]" = weakref.WeakValueDictionary()


def differentiable(forward: Callable[..., Any], backward: Callable[..., Any]) -> Callable[..., Any]:
    """Make an autograd operation of two functions that take Views and return new ones.

    `forward(*arguments)` returns one array or a tuple of them. `backward(*arguments, *gradients)`
    also gets the gradient of each real or complex result, in that result's layout, and returns
    the gradient of each real or complex tensor among the arguments, or None for a zero.

    Tensors arrive as Views of their own memory, and neither function may write to them.
    """
    for role, function in ("forward", forward), ("backward", backward):
        if not callable(function):
            raise TypeError(
                f"differentiable: expected a callable as {role}, got {type(function).__name__}."
            )

    def operation(*arguments: Any) -> Any:
        return _Operation.apply(forward, backward, *arguments)

    return operation


def _has_gradient(value: Any) -> bool:
    return bool(_torch.is_tensor(value) and (value.is_floating_point() or value.is_complex()))


def _as_views(values: Sequence[Any]) -> list[Any]:
    return [_core.asview(value) if _torch.is_tensor(value) else value for value in values]


def _require_visible(value: Any) -> None:
    if isinstance(value, list | tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            if getattr(item, "requires_grad", False):
                raise TypeError(
                    "differentiable: autograd cannot see a tensor inside a "
                    f"{type(value).__name__}. Pass it as an argument of its own."
                )
            _require_visible(item)


def _new_tensor(role: str, array: Any, given: Sequence[Any]) -> Any:
    """Share a result, unless a later write to its memory would spoil a gradient unnoticed."""
    try:
        tensor = _core.to_torch(array)
    except _core.ConversionError as error:
        raise TypeError(f"differentiable: expected arrays from {role}. {error}") from error
    address = tensor.data_ptr()
    if tensor.numel():
        if address in _results or any(_holds(other, address) for other in given):
            raise ValueError(
                f"differentiable: {role} returned the memory of an argument or of an earlier "
                "result. Allocate a new View for each result."
            )
        _results[address] = tensor.untyped_storage()
    return tensor


def _holds(value: Any, address: int) -> bool:
    if not _torch.is_tensor(value):
        return False
    storage = value.untyped_storage()
    return bool(0 <= address - storage.data_ptr() < storage.nbytes())


def _in_layout(gradient: Any, strides: tuple[int, ...]) -> Any:
    """Autograd picks a gradient's strides, and that of a sum has only one element in memory."""
    gradient = gradient.resolve_conj().resolve_neg()
    axes = zip(gradient.shape, gradient.stride(), strides, strict=True)
    if all(extent < 2 or found == wanted for extent, found, wanted in axes):
        return gradient
    return gradient.new_empty_strided(gradient.shape, strides).copy_(gradient)


def _gradient_for(argument: Any, array: Any, incoming: Sequence[Any], given: Sequence[Any]) -> Any:
    if array is None:
        return None
    view = _core.asview(array)
    is_passed_on = any(_holds(gradient, view.data.ptr) for gradient in incoming)
    tensor = view.to_torch(copy=True) if is_passed_on else _new_tensor("backward", view, given)
    if tensor.shape != argument.shape:  # autograd would sum it down to size
        raise ValueError(
            f"differentiable: expected a gradient of shape {tuple(argument.shape)} from backward, "
            f"got {tuple(tensor.shape)}. Return them in the order of the arguments."
        )
    return tensor


class _Operation(_torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(context: Any, forward: Any, backward: Any, *arguments: Any) -> Any:
        for argument in arguments:
            _require_visible(argument)
        returned = forward(*_as_views(arguments))
        is_several = isinstance(returned, tuple | list)
        results = [
            _new_tensor("forward", array, arguments)
            for array in (returned if is_several else [returned])
        ]
        context.function = backward
        context.save_for_backward(*(one if _torch.is_tensor(one) else None for one in arguments))
        context.others = [None if _torch.is_tensor(one) else one for one in arguments]
        context.strides = [one.stride() if _has_gradient(one) else None for one in results]
        context.mark_non_differentiable(*(one for one in results if not _has_gradient(one)))
        return tuple(results) if is_several else results[0]

    @staticmethod
    @_torch.autograd.function.once_differentiable  # type: ignore[untyped-decorator]
    def backward(context: Any, *gradients: Any) -> Any:
        saved = zip(context.saved_tensors, context.others, strict=True)
        arguments = [other if tensor is None else tensor for tensor, other in saved]
        incoming = [
            _in_layout(gradient, strides)
            for gradient, strides in zip(gradients, context.strides, strict=True)
            if strides is not None
        ]
        returned = context.function(*_as_views([*arguments, *incoming]))
        arrays = list(returned) if isinstance(returned, tuple | list) else [returned]
        expected = sum(map(_has_gradient, arguments))
        if len(arrays) != expected:
            raise ValueError(
                f"differentiable: expected {expected} gradients from backward, got {len(arrays)}. "
                "Return one for each real or complex tensor, or None."
            )
        outgoing = [
            _gradient_for(one, arrays.pop(0), incoming, arguments) if _has_gradient(one) else None
            for one in arguments
        ]
        return None, None, *outgoing
