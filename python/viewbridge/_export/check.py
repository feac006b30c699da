"""Runs an exported file against the function that it came from."""

import dataclasses
import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnx
import torch

from viewbridge._export.arguments import Call, ExportError, Values, tensors_in
from viewbridge._export.original import Original
from viewbridge._export.rows import Rows
from viewbridge._export.tracing import first_line_of
from viewbridge._model import Model

# Of the largest value in an element's column. Sums in another order stay well within these.
_TOLERANCES = {torch.float32: 1e-4, torch.float64: 1e-11}
_NUDGES = 4
_MOST_ELEMENTS = 1 << 26


class Trial(NamedTuple):
    description: str
    values: Values
    may_be_refused: bool = False


def trials_for(
    values: Values, rows: Rows | None, counts: set[int], frozen: list[str], is_fixed: bool
) -> Iterator[Trial]:
    arrays = tensors_in(values)
    reals = [name for name, array in arrays.items() if array.is_floating_point()]
    yield Trial("the example", values)
    yield Trial("zeros", values | {name: torch.zeros_like(arrays[name]) for name in reals})
    yield Trial("other values", _varied(values))
    scalars = {
        name: value + 1 if type(value) is int else 0.7 * value or 0.3
        for name, value in values.items()
        if type(value) in (int, float) and name not in frozen
    }
    if scalars:
        yield Trial("other scalars", _varied(values) | scalars)
    if rows:
        row_size = sum(arrays[name].numel() for name in rows.axes) // rows.count
        others = {count for count in counts if count * row_size <= _MOST_ELEMENTS}
        for count in sorted({1, rows.another_count(values)} | others):
            description = "1 row" if count == 1 else f"{count} rows"
            yield Trial(description, _varied(rows.resized(values, count)), is_fixed)


def _varied(values: Values) -> Values:
    """Return real arrays near the example's, with no two rows alike."""
    generator = torch.Generator().manual_seed(0)
    varied = dict(values)
    for name, array in tensors_in(values).items():
        if array.is_floating_point():
            noise = torch.rand(array.shape, generator=generator, dtype=array.dtype)
            varied[name] = array * (1 - noise / 16) if array.any() else noise
    return varied


@dataclasses.dataclass
class Check:
    original: Original
    call: Call
    graph: onnx.GraphProto
    precision: torch.dtype  # the coarsest in the function
    row_axis: int
    typical: dict[str, torch.Tensor]  # the outputs for the example

    def run(self, path: Path, trials: list[Trial]) -> None:
        try:
            model = Model(path)
        except ValueError as error:
            reason = str(error).removeprefix(f"{path}: ")
            raise ExportError(f"viewbridge cannot run the model: {reason}") from error
        for trial in trials:
            try:
                expected = self.original.run(self.call, trial.values)
            except Exception as error:
                if trial.values is self.call.values:
                    finding = f"once traced, the function fails with {first_line_of(error)}"
                    raise _disagreement(trial, finding) from error
                continue  # the function itself does not take these, as for a singular matrix
            try:
                actual = self._run_file(model, trial.values)
            except ValueError as error:
                if trial.may_be_refused:
                    continue
                raise _disagreement(trial, f"the file fails with {first_line_of(error)}") from error
            for name, tensor in expected.items():
                self._compare(trial, name, actual[name], tensor, self.typical[name])

    def _run_file(self, model: Any, values: Values) -> dict[str, torch.Tensor]:
        dtype_of = onnx.helper.tensor_dtype_to_np_dtype
        inputs = [
            np.asarray(values[edge.name], dtype_of(edge.type.tensor_type.elem_type))
            for edge in self.graph.input
        ]
        result = model(*inputs)
        outputs = result if isinstance(result, tuple) else (result,)
        return tensors_in(values) | {
            edge.name.removesuffix(":out"): torch.tensor(np.asarray(output))
            for edge, output in zip(self.graph.output, outputs, strict=True)
        }

    def _compare(
        self,
        trial: Trial,
        name: str,
        actual: torch.Tensor,
        expected: torch.Tensor,
        typical: torch.Tensor,
    ) -> None:
        # A function that ends in squeeze() loses its row axis with one row.
        if actual.squeeze().shape != expected.squeeze().shape:
            shapes = f"{tuple(actual.shape)} and not {tuple(expected.shape)}"
            raise _disagreement(trial, f'"{name}" has the shape {shapes}')
        actual = actual.reshape(expected.shape)
        is_same = (actual == expected) | (actual.isnan() & expected.isnan())
        if is_same.all():
            return
        error = (actual.double() - expected.double()).abs().nan_to_num(torch.inf, torch.inf)
        allowed = self._rounding_of(expected, typical)
        if not (is_same | (error <= allowed)).all():
            allowed = allowed + self._sensitivity(trial.values, name, expected)
        if wrong := (~is_same & (error > allowed)).nonzero().tolist():
            at = tuple(wrong[0])
            found = f"{actual[at].item()!r} and not {expected[at].item()!r}"
            raise _disagreement(trial, f'"{name}"{list(at) or ""} is {found}')

    def _rounding_of(self, expected: torch.Tensor, typical: torch.Tensor) -> torch.Tensor:
        """Return the error allowed in each column, since columns often differ in their units."""
        if not expected.is_floating_point():
            return torch.zeros(())
        sizes = []
        for output in (expected, typical):
            size = _finite(output.double().abs())
            if -size.ndim <= self.row_axis < size.ndim:
                size = size.amax(self.row_axis, keepdim=True)
            sizes.append(size)
        size = torch.maximum(*sizes) if sizes[0].shape == sizes[1].shape else sizes[0]
        return _TOLERANCES[self.precision] * (size + size.max() / 64)

    def _sensitivity(self, values: Values, name: str, expected: torch.Tensor) -> torch.Tensor:
        """Return how far rounding of the inputs moves each element, as at a threshold."""
        size = 16 * torch.finfo(self.precision).eps
        spread = torch.zeros(expected.shape, dtype=torch.float64)
        for seed, step in itertools.product(range(_NUDGES), (size, -size)):
            generator = torch.Generator().manual_seed(seed)
            nudged = dict(values)
            for other, array in tensors_in(values).items():
                if array.is_floating_point():
                    noise = torch.randn(array.shape, generator=generator, dtype=array.dtype)
                    # A whole number may be a flag or an index.
                    nudged[other] = array * (1 + step * noise * (array.frac() != 0))
            moved = self.original.run(self.call, nudged)[name]
            spread = torch.maximum(spread, _finite((moved.double() - expected.double()).abs()))
        return 4 * spread


def _finite(tensor: torch.Tensor) -> torch.Tensor:
    return tensor.nan_to_num(0, 0, 0)


def _disagreement(trial: Trial, finding: str) -> ExportError:
    return ExportError(
        f"the file disagrees with the function on {trial.description}: {finding}. Nothing was "
        "written. Look for a branch on a shape or a type, or for state that changes between calls."
    )
