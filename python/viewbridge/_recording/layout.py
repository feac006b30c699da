"""What the writer and the reader agree on."""

import dataclasses
import functools
import importlib
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy.typing as npt

FORMAT = "viewbridge recording"
VERSION = 2

Array = npt.NDArray[Any]
# One entry of a signature: an argument, a result, or a part of one.
Node = dict[str, Any]


@functools.cache
def import_h5py() -> Any:
    try:
        return importlib.import_module("h5py")
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            "recordings need h5py. Install it: pip install h5py", name="h5py"
        ) from error


def is_here(group: Any, name: str) -> bool:
    """Whether it is no link, which could lead to any other file."""
    return isinstance(group.get(name, getlink=True), import_h5py().HardLink)


class FileName(NamedTuple):
    """What the name of one file of a recording says."""

    run: int
    rank: int | None

    def path(self, whole: Path) -> Path:
        run = f".run{self.run}" if self.run > 1 else ""
        rank = "" if self.rank is None else f".rank{self.rank}"
        return whole.with_name(f"{whole.stem}{run}{rank}{whole.suffix}")


def files_of(whole: Path) -> list[FileName]:
    """Return those that exist, by run and then by rank."""
    numbers = r"(?:\.run([2-9]|[1-9][0-9]+))?(?:\.rank(0|[1-9][0-9]*))?"
    pattern = re.compile(re.escape(whole.stem) + numbers + re.escape(whole.suffix))
    try:
        matches = [pattern.fullmatch(path.name) for path in whole.parent.iterdir()]
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return [FileName(1, None)] * whole.exists()
    names = [FileName(int(one[1] or 1), int(one[2]) if one[2] else None) for one in matches if one]
    return sorted(names, key=lambda name: (name.run, -1 if name.rank is None else name.rank))


def paths_of(whole: Path) -> list[Path]:
    """Return the files of a recording, or else the path itself."""
    return [name.path(whole) for name in files_of(whole)] or [whole]


def queue_of(path: Path) -> Path:
    return path.with_name(f"{path.name}.queue")


def parts_of(node: Node) -> dict[Any, Node] | None:
    """Return a container's parts by their keys or positions, and None for any other node."""
    if node["kind"] in ("list", "tuple"):
        return dict(enumerate(node["items"]))
    return node["entries"] if node["kind"] == "dict" else None


def leaves_of(node: Node) -> list[Node]:
    """Return the arrays and plain values, and what could not be saved, in the order of the call."""
    if (parts := parts_of(node)) is not None:
        return [leaf for part in parts.values() for leaf in leaves_of(part)]
    return [] if node["kind"] == "none" else [node]


def build(node: Node, value_of: Callable[[Node], Any]) -> Any:
    """Return the value that a node stands for, given a function for its leaves."""
    if (parts := parts_of(node)) is None:
        return None if node["kind"] == "none" else value_of(node)
    values = {key: build(part, value_of) for key, part in parts.items()}
    if node["kind"] == "dict":
        return values
    return (list if node["kind"] == "list" else tuple)(values.values())


def nearest_axis(axis: int, ndim: int) -> int:
    """Return where an array may have rows, even if it is a surface field beside (level, column)."""
    return min(max(axis, -ndim), ndim - 1) % ndim


def entries_of(result: Any) -> dict[str, Any] | None:
    """Return a dict or a dataclass as a recording names its parts, and None for anything else."""
    if isinstance(result, dict):
        entries = {str(key): value for key, value in result.items()}
        if len(entries) < len(result):  # it has both 1 and "1"
            entries = {repr(key): value for key, value in result.items()}
        return entries
    if dataclasses.is_dataclass(result) and not isinstance(result, type):
        return {one.name: getattr(result, one.name, None) for one in dataclasses.fields(result)}
    return None
