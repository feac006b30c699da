"""`python -m viewbridge range`: the range of each recorded input, for a guard."""

import argparse
import collections
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from viewbridge._commands import shared_options
from viewbridge._recording.dataset import Recording
from viewbridge._recording.layout import Node, import_h5py, nearest_axis, parts_of
from viewbridge._recording.stored_call import StoredCall

_FITS_A_LINE = re.compile(r"[^\s#:\0\ufffd]([^\n\r#:\0\ufffd]*[^\s#:\0\ufffd])?")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = (
        "Write the lowest and the highest value of each recorded input, as a text file for a "
        "guard's training_range. Delete a field's line to leave that field free."
    )
    add = parser.add_argument
    add("recording", type=Path, help="the file that VIEWBRIDGE_RECORD named")
    add("-o", "--output", type=Path, required=True, metavar="FILE", help="the file to write")
    add("--function", action="append", help="a recorded function whose calls to use; may repeat")
    shared_options.add_choice_of_calls(parser)
    add(
        "--by-row",
        type=shared_options.axis,
        metavar="AXIS",
        help="the guard's row axis. Each element of a row, such as each level, then has a range",
    )
    add(
        "--margin",
        type=shared_options.number_from_zero,
        default=0.0,
        metavar="SHARE",
        help="widen each range at both ends by this share of its width (0)",
    )


class _Range:
    def __init__(self) -> None:
        self.low: Any = np.inf
        self.high: Any = -np.inf
        self.has_nan = False
        self._row_shapes: set[tuple[int, ...]] = set()

    def add(self, rows: Any) -> None:
        """Take values whose first axis counts rows."""
        if np.iscomplexobj(rows):
            rows = np.concatenate([rows.real, rows.imag])
        rows = rows.astype(np.float64)
        is_finite = np.isfinite(rows)
        self.has_nan |= not is_finite.all()
        self._row_shapes.add(rows.shape[1:])
        self._widen(
            rows.min(0, where=is_finite, initial=np.inf),
            rows.max(0, where=is_finite, initial=-np.inf),
        )

    def merge(self, other: "_Range") -> None:
        self.has_nan |= other.has_nan
        self._row_shapes |= other._row_shapes
        self._widen(other.low, other.high)

    def _widen(self, low: Any, high: Any) -> None:
        if len(self._row_shapes) > 1:  # so only the field as a whole has a range
            low, high = low.min(), high.max()
            self.low, self.high = np.min(self.low), np.max(self.high)
        self.low, self.high = np.minimum(self.low, low), np.maximum(self.high, high)

    def text(self, margin: float) -> str:
        words = []
        for low, high in zip(
            np.ravel(self.low).tolist(), np.ravel(self.high).tolist(), strict=True
        ):
            room = margin * (high - low) if margin and high > low else 0
            words.append(f"{low - room!r} {high + room!r}" if low <= high else "-inf inf")
        return "  ".join(words + ["nan"] * self.has_nan)


def _leaves(node: Node, path: str) -> Iterator[tuple[str, Node]]:
    if (parts := parts_of(node)) is not None:
        for key, part in parts.items():
            yield from _leaves(part, f"{path}.{key}")
    elif node["kind"] in ("array", "int", "float") and node.get("intent") != "out":
        yield path, node


def _inputs(call: StoredCall) -> Iterator[tuple[str, str, Any]]:
    """Yield each input with two names that a guard knows it by, whichever model was recorded.

    The first goes by its keyword or position, and the second by its label if that is clear.
    """
    unnamed, named = call.signature["arguments"]["items"], call.signature["keywords"]["entries"]
    uses = collections.Counter([*named, *(node.get("label") for node in unnamed)])
    roots = [(keyword, "", node) for keyword, node in named.items()]
    for position, node in enumerate(unnamed, 1):
        label = node.get("label", "")
        is_clear = uses[label] == 1 and _FITS_A_LINE.fullmatch(label)
        roots.append((f"argument{position}", label if is_clear else "", node))
    for root, label, node in roots:
        for place, leaf in _leaves(node, root):
            if not _FITS_A_LINE.fullmatch(place):
                raise ValueError(
                    f"range: expected a name without #, : or line breaks, got {place!r}. Rename it."
                )
            yield place, label or place, np.asarray(call.inputs[leaf["name"]])


def _extent(values: Any, axis: int | None) -> int | None:
    shape = np.shape(values)
    return shape[axis] if axis is not None and -len(shape) <= axis < len(shape) else None


def _rows_of(values: Any, axis: int | None, rows: int | None) -> Any:
    if axis is None or values.ndim == 0:
        return values.ravel()
    axis = nearest_axis(axis, values.ndim)
    return np.moveaxis(values, axis, 0) if values.shape[axis] == rows else values.ravel()


def _ranges_of(calls: Iterable[StoredCall], axis: int | None) -> dict[str, _Range]:
    ranges: dict[str, _Range] = collections.defaultdict(_Range)
    names: dict[str, str] = {}
    for call in calls:
        # As in a guard, the outputs give the count of rows, and first those that are no inputs.
        outputs = sorted(call.outputs, key=lambda name: name in call.inputs)
        extents = (_extent(call.outputs[name], axis) for name in outputs)
        rows = next((extent for extent in extents if extent is not None), None)
        for place, name, values in _inputs(call):
            # A label that differs by block, rank or time level names no field of every call.
            if names.setdefault(place, name) != name:
                names[place] = place
            if values.size != 0:
                ranges[place].add(_rows_of(values, axis, rows))
    uses = collections.Counter(names.values())
    return {names[at] if uses[names[at]] == 1 else at: found for at, found in ranges.items()}


def main(options: argparse.Namespace) -> None:
    ranges: dict[str, _Range] = collections.defaultdict(_Range)
    count = 0
    for function in options.function or [None]:
        with Recording(options.recording, function) as calls:
            if function is None and len(calls.functions) > 1:
                raise ValueError(
                    f"range: the recording has calls of {', '.join(calls.functions)}. "
                    "Choose with --function."
                )
            indices = shared_options.chosen_calls("range", calls, options)
            chosen = map(calls._read, indices)
            for name, found in _ranges_of(chosen, options.by_row).items():
                ranges[name].merge(found)
            count += len(indices)
    if not ranges:
        raise ValueError(f"range: the {count} chosen calls have no inputs. Choose others.")
    if options.output.is_file() and import_h5py().is_hdf5(options.output):
        raise ValueError(f"range: {options.output} is an HDF5 file. Name another with -o.")
    lines = [f"# FIELD: LOW HIGH, over {count} calls. More pairs are for the elements of a row."]
    lines += [f"{name}: {found.text(options.margin)}" for name, found in ranges.items()]
    options.output.write_text("\n".join(lines) + "\n", encoding="utf-8")
