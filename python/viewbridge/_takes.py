"""The decorator that turns Views into a framework's arrays."""

import copyreg
import functools
import operator
import types
from collections.abc import Callable
from typing import Any, Literal, TypeVar

from viewbridge import _core

Result = TypeVar("Result")


def takes(
    framework: Literal["numpy", "cupy", "torch", "dpnp", "xp"], *, grad: bool = False
) -> Callable[[Callable[..., Result]], Callable[..., Result]]:
    """Hand the decorated function `framework` arrays over the memory of its View arguments.

    Other arguments pass through. "xp" is NumPy for host and pinned memory, and CuPy or dpnp
    for a GPU's. PyTorch records no gradients during the call, unless `grad` is true.
    """
    libraries = _core.Library.__members__
    if not isinstance(framework, str) or framework not in libraries:
        raise ValueError(
            f"takes: expected one of {', '.join(map(repr, libraries))}, got {framework!r}. "
            'Write, for example, @takes("numpy").'
        )
    if grad and framework != "torch":
        raise ValueError(f"takes: grad=True needs 'torch', got {framework!r}. Leave it out.")

    def decorate(function: Callable[..., Result]) -> Callable[..., Result]:
        if not callable(function):
            raise TypeError(
                f"takes: expected a callable, got {type(function).__name__}. "
                "Put @takes directly above the def."
            )
        wrapper: Callable[..., Result] = _wrap(function, framework, bool(grad))
        return wrapper

    return decorate


def _wrap(function: Callable[..., Any], framework: str, grad: bool) -> Any:
    wrapper: Any = _core.make_takes(function, _core.Library[framework], grad)
    is_function = isinstance(function, types.FunctionType)
    functools.update_wrapper(wrapper, function, updated=["__dict__"] if is_function else [])
    # For pickle and copy: a function goes by its name, and any other callable by its value.
    wrapper._reduced = wrapper.__qualname__ if is_function else (_wrap, (function, framework, grad))
    return wrapper


copyreg.pickle(_core.Takes, operator.attrgetter("_reduced"))
