"""What the writer and the reader agree on."""

import importlib
import re
from pathlib import Path
from typing import Any

FORMAT = "viewbridge recording"
VERSION = 1

# One entry of a signature: an argument, a result, or a part of one.
Node = dict[str, Any]


def import_h5py() -> Any:
    try:
        return importlib.import_module("h5py")
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            "recordings need h5py. Install it: pip install h5py", name="h5py"
        ) from error


def path_of_rank(path: Path, rank: int) -> Path:
    return path.with_name(f"{path.stem}.rank{rank}{path.suffix}")


def paths_of_ranks(path: Path) -> dict[int, Path]:
    pattern = re.compile(rf"{re.escape(path.stem)}\.rank(\d+){re.escape(path.suffix)}")
    found = (pattern.fullmatch(entry.name) for entry in path.parent.glob("*.rank*"))
    return dict(sorted((int(match[1]), path.with_name(match[0])) for match in found if match))


def leaves_of(node: Node) -> list[Node]:
    """Return the arrays and plain values, and what could not be saved, in the order of the call."""
    if node["kind"] in ("list", "tuple", "dict"):
        parts = node["entries"].values() if node["kind"] == "dict" else node["items"]
        return [leaf for part in parts for leaf in leaves_of(part)]
    return [] if node["kind"] == "none" else [node]
