"""A region for a block or a function."""

import contextlib

from viewbridge import _core


class region(contextlib.ContextDecorator):  # noqa: N801
    """Mark a region, as `with region("name"):` or as `@region("name")`."""

    def __init__(self, name: str) -> None:
        if not isinstance(name, str):
            raise TypeError(f'region: expected a name, got {name!r}. Write region("name").')
        self._name = name

    def __enter__(self) -> None:
        _core.push_region(self._name)

    def __exit__(self, *exception: object) -> None:
        _core.pop_region()
