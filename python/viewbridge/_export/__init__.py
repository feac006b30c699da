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
    """Write `step`, a `takes("torch")` function or a Module, as an ONNX file for the same calls.

    `args` and `kwargs` are the arguments of one call. Their arrays may come from any library and
    any device: the export works on copies of them and of the weights, on the CPU.

    `rows` is the axis whose extent may differ from call to call, or None for fixed shapes. It is an
    axis of the first output that shares that extent with another argument, or else of the first
    argument of the highest rank. Each argument with an axis of that extent has rows too, unless the
    function fails when that axis grows.

    The file is run against `step`, and is written only if the two agree. The check tries the
    example, zeros, nearby values, other scalars, one row, more rows, and the numbers of rows at
    which the function takes another branch, up to 2**26 elements. An element may be off by 1e-4 of
    the largest value in its column, or by 1e-11 if the function uses only float64, and by more
    where rounding the inputs moves it more. The check calls `step` a dozen times or more, and
    cannot see state that changes only after more calls than that.

    Raises:
        ValueError: A file cannot hold the function, or disagrees with it, or its folder is missing.
        ModuleNotFoundError: PyTorch, onnx or onnxscript is missing.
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
