"""`viewbridge.export`, which imports PyTorch and ONNX only once it is called."""

import importlib.util
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

Example = tuple[Sequence[Any], Mapping[str, Any]]


def export(
    step: Callable[..., Any],
    args: Sequence[Any],
    path: str | os.PathLike[str],
    *,
    kwargs: Mapping[str, Any] | None = None,
    rows: int | None = 0,
) -> None:
    """Write `step`, a takes("torch") function or a Module, as an ONNX file for the same calls.

    `args` and `kwargs` are the arguments of one call, and are left unchanged. `rows` is the axis
    whose extent may differ from call to call, or None for fixed shapes.
    The file is run against `step`, and is written only if the two agree.
    """
    if not callable(step):
        raise TypeError(
            f"export: expected a function or a Module, got {type(step).__name__}. Pass it first."
        )
    if not isinstance(args, tuple | list):
        raise TypeError(
            f"export: expected a tuple of example arguments, got {type(args).__name__}. "
            "Write (x,) for one."
        )
    if rows is not None and type(rows) is not int:
        raise TypeError(f"export: expected rows to be an axis or None, got {rows!r}. Try rows=0.")
    export_examples(step, [(args, kwargs or {})], Path(path), rows)


def export_examples(
    step: Callable[..., Any], examples: Sequence[Example], path: Path, rows: int | None
) -> None:
    """Trace the first example, and check the file on all of them."""
    for package in ("torch", "onnx", "onnxscript"):
        if importlib.util.find_spec(package) is None:
            raise ModuleNotFoundError(
                f"export: {package} is missing. Install it: pip install 'viewbridge[export]'",
                name=package,
            )
    if path.is_dir() or not path.parent.is_dir():
        raise ValueError(
            f"export: expected a file in a folder that exists, got {path}. "
            "Make the folder, and name a file in it."
        )
    importlib.import_module("viewbridge._export.steps").export(step, examples, path, rows)
