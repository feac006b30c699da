"""The decorator that turns Views into a framework's arrays."""

import copyreg
import functools
import operator
import types
from collections.abc import Callable
from typing import Any, Literal, TypeVar

import numpy as np

from viewbridge import _core

Result = TypeVar("Result")


def takes(
    framework: Literal["numpy", "cupy", "torch", "jax", "dpnp", "xp"],
    *,
    grad: bool = False,
    dtype: object = None,
) -> Callable[[Callable[..., Result]], Callable[..., Result]]:
    """Hand the decorated function `framework` arrays over the memory of its View arguments.

    Views in a list or dict from C++ convert too. All else passes through, Python's own containers
    included. "xp" is NumPy for host and pinned memory, and CuPy or dpnp for a GPU's. PyTorch
    records no gradients during the call, unless `grad` is true.

    Two things copy. With `dtype`, "float32" or "float64", Views of the other precision are
    converted, and the elements that the function changes are written back. "jax" gets a copy of
    each View that is padded, strided or misaligned.
    """
    libraries = _core.Library.__members__
    if not isinstance(framework, str) or framework not in libraries:
        raise ValueError(
            f"takes: expected one of {', '.join(map(repr, libraries))}, got {framework!r}. "
            'Write, for example, @takes("numpy").'
        )
    if grad and framework != "torch":
        raise ValueError(f"takes: grad=True needs 'torch', got {framework!r}. Leave it out.")
    precision = 0 if dtype is None else _precision_of(dtype)

    def decorate(function: Callable[..., Result]) -> Callable[..., Result]:
        if not callable(function):
            raise TypeError(
                f"takes: expected a callable, got {type(function).__name__}. "
                "Put @takes directly above the def."
            )
        wrapper: Callable[..., Result] = _wrap(function, framework, bool(grad), precision)
        return wrapper

    return decorate


def _precision_of(dtype: Any) -> int:
    try:
        name = np.dtype(dtype).name
    except TypeError:
        name = str(dtype).removeprefix("torch.")
    if name not in ("float32", "float64"):
        raise ValueError(
            f"takes: expected dtype 'float32' or 'float64', got {dtype!r}. "
            "Cast to any other type inside the function."
        )
    return 4 if name == "float32" else 8


def _wrap(function: Callable[..., Any], framework: str, grad: bool, precision: int = 0) -> Any:
    wrapper: Any = _core.make_takes(function, _core.Library[framework], grad, precision)
    is_function = isinstance(function, types.FunctionType)
    functools.update_wrapper(wrapper, function, updated=["__dict__"] if is_function else [])
    # For pickle and copy: a function goes by its name, and any other callable by its value.
    by_value = (_wrap, (function, framework, grad, precision))
    wrapper._reduced = wrapper.__qualname__ if is_function else by_value
    return wrapper


copyreg.pickle(_core.Takes, operator.attrgetter("_reduced"))
