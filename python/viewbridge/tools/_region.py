"""A region for a block or a function."""

import contextlib
import inspect
from collections.abc import Callable
from typing import Any, TypeVar

from viewbridge import _core

Function = TypeVar("Function", bound=Callable[..., Any])


class region(contextlib.ContextDecorator):  # noqa: N801
    """Mark a region, as `with region("name"):` or as `@region("name")`.

    Regions must nest, so a generator or a coroutine cannot be decorated. Use a section there.
    """

    def __init__(self, name: str) -> None:
        if not isinstance(name, str):
            raise TypeError(f'region: expected a name, got {name!r}. Write region("name").')
        self._name = name

    def __call__(self, function: Function) -> Function:
        kinds = (
            inspect.isgeneratorfunction,
            inspect.iscoroutinefunction,
            inspect.isasyncgenfunction,
        )
        if any(is_kind(function) for is_kind in kinds):
            raise TypeError(
                f"region: {function.__name__} returns before its body runs, and regions must "
                "nest. Use a section, or a with block that holds no yield or await."
            )
        return super().__call__(function)

    def __enter__(self) -> None:
        _core.push_region(self._name)

    def __exit__(self, *exception: object) -> None:
        _core.pop_region()
