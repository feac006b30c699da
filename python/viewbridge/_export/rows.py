"""Finds the axis along which each array grows with the number of rows."""

import contextlib
import dataclasses
import itertools

import torch

from viewbridge._export.arguments import Call, ExportError, Values, tensors_in
from viewbridge._export.original import Original

_MOST_ATTEMPTS = 64


@dataclasses.dataclass
class Rows:
    count: int  # in the example
    axes: dict[str, int]

    def resized(self, values: Values, count: int) -> Values:
        """Return the values with their rows repeated or cut to that number."""
        return values | {
            name: values[name].index_select(axis, torch.arange(count) % self.count)
            for name, axis in self.axes.items()
        }

    def another_count(self, values: Values) -> int:
        """Return more rows than the example has, and a number that no other extent shares."""
        extents = {extent for tensor in tensors_in(values).values() for extent in tensor.shape}
        return next(count for count in itertools.count(self.count + 3) if count not in extents)


def _extent(array: torch.Tensor, axis: int) -> int | None:
    return array.shape[axis] if -array.ndim <= axis < array.ndim else None


def find_rows(
    original: Original, call: Call, outputs: dict[str, torch.Tensor], axis: int
) -> Rows | None:
    """Return None if the function takes no other number of rows than the example's."""
    arrays = tensors_in(call.values)
    by_rank = sorted(arrays.items(), key=lambda item: -item[1].ndim)
    # An output such as a sum over the rows shares its extent with no other argument.
    with_rows = [
        (name, output)
        for name, output in outputs.items()
        for other, array in arrays.items()
        if other != name and _extent(output, axis) == _extent(array, axis) is not None
    ]
    name, first = next((item for item in with_rows + by_rank if item[1].ndim), ("", None))
    if first is None:
        return None
    count = _extent(first, axis)
    if count is None:
        raise ExportError(
            f'expected rows to be an axis of "{name}", which has {first.ndim}, got {axis}. '
            "Choose the axis that counts the rows."
        )
    if count == 0:
        raise ExportError(f'expected an example with rows, got none in "{name}". Use another call.')

    axes = {}
    for other, array in reversed(by_rank):
        if _extent(array, axis) == count:
            axes[other] = axis % array.ndim
        elif count > 1 and count in array.shape:
            axes[other] = array.shape.index(count)

    # An extent may equal the number of rows by chance. Then the function refuses a change to it.
    doubtful = [other for other in axes if other != name]
    choices = (itertools.combinations(doubtful, size) for size in range(len(axes)))
    for left_out in itertools.islice(itertools.chain.from_iterable(choices), _MOST_ATTEMPTS):
        rows = Rows(count, {other: at for other, at in axes.items() if other not in left_out})
        with contextlib.suppress(Exception):
            original.run(call, rows.resized(call.values, rows.another_count(call.values)))
            return rows
    return None
