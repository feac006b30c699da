"""An export from start to end: watch the function, trace it, convert it, check it, write it."""

import contextlib
import logging
import tempfile
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import torch

from viewbridge._export.arguments import Call, ExportError, Values
from viewbridge._export.check import Check, Trial, trials_for
from viewbridge._export.conversion import convert
from viewbridge._export.original import Original
from viewbridge._export.rows import find_rows
from viewbridge._export.tracing import first_line_of, trace
from viewbridge._export.usage import Usage, usage_of

_TYPES = (torch.float32, torch.float64, torch.int32, torch.int64, torch.bool)


def export(
    step: Callable[..., Any],
    examples: Sequence[tuple[Sequence[Any], Mapping[str, Any]]],
    path: Path,
    row_axis: int | None,
) -> None:
    original = Original(step)
    call, *later_calls = (original.bind(*example) for example in examples)
    with _quietly(), torch.inference_mode(False), original.evaluating():
        first = _first_run(original, call)
        usage = usage_of(original, call, call.values)
        rows = find_rows(original, call, _outputs_among(first, call, usage), row_axis or 0)
        values, axes = call.values, {}
        if rows and row_axis is not None:
            values, axes = rows.resized(values, rows.another_count(values)), rows.axes
            usage |= usage_of(original, call, values)
        _require_no_state(first, original.run(call, call.values))

        traced = trace(original, call, values, usage, axes)
        if not traced.has_free_rows(axes):
            raise ExportError(
                "the function fixes the number of rows, as a loop over them or int() of it does. "
                "Work on whole tensors, or pass rows=None for a file with the example's shapes."
            )
        frozen = {name: values[name] for name in traced.frozen} | call.defaults | call.sizes
        frozen = {name: value for name, value in frozen.items() if not original.ignores(name)}
        model = convert(traced, call, frozen)

        counts = traced.other_branches(axes)
        trials = list(trials_for(call.values, rows, counts, traced.frozen, is_fixed=not axes))
        trials += [
            Trial("a later call", later.values, may_be_refused=not axes)
            for later in later_calls
            if _has_the_same(frozen, call.values, later.values)
        ]
        precision = torch.float32 if usage.has_float32 else torch.float64
        target = path.resolve()
        with tempfile.TemporaryDirectory(prefix=".export-", dir=target.parent) as folder:
            draft = Path(folder, target.name)
            draft.write_bytes(model.SerializeToString())
            Check(original, call, model.graph, precision, row_axis or 0, first).run(draft, trials)
            draft.replace(target)


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    """Hide the exporter's remarks on its own workings, which a user cannot act on."""
    with contextlib.ExitStack() as stack, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for logger in map(logging.getLogger, ("torch.onnx", "onnx_ir", "onnxscript")):
            stack.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.ERROR)
        yield


def _first_run(original: Original, call: Call) -> dict[str, torch.Tensor]:
    try:
        return original.run(call, call.values)
    except ExportError:
        raise
    except Exception as error:
        raise ExportError(
            f"the function fails on the example with {first_line_of(error)}\nPass the arguments of "
            "a real call. For a model of another precision than theirs, use takes with dtype=."
        ) from error


def _outputs_among(
    after: dict[str, torch.Tensor], call: Call, usage: Usage
) -> dict[str, torch.Tensor]:
    outputs = {
        name: after[name] for name in after if name in usage.written or name not in call.values
    }
    if not outputs:
        raise ExportError(
            "the function neither writes into an argument nor returns anything. Write "
            "`y[...] = value`, since `y = value` only rebinds the name."
        )
    for name in sorted(usage.written & call.read_only):
        raise ExportError(
            f'the function writes into "{name}", which is read-only. Work on a clone of it.'
        )
    for name in sorted(usage.updated):
        if call.narrowed.get(name) is torch.float64:
            raise ExportError(
                f'the function both reads and writes "{name}", and dtype= would round it to '
                'float32 in every call. Keep it in double, as in dtype={"t": "float64", "q": '
                '"float32"}, or put the change in an argument of its own.'
            )
    for name in sorted(usage.read | outputs.keys()):
        if after[name].dtype not in _TYPES:
            raise ExportError(
                f"expected arrays of float32, float64, int32, int64 or bool, got "
                f'{after[name].dtype} for "{name}". Change its type.'
            )
    return outputs


def _require_no_state(first: dict[str, torch.Tensor], again: dict[str, torch.Tensor]) -> None:
    for name, tensor in first.items():
        if name not in again or tensor.numpy().tobytes() != again[name].numpy().tobytes():
            raise ExportError(
                f'two calls with the same arguments give a different "{name}", and a file has no '
                "state and no random numbers. Have the host pass those as arguments."
            )


def _has_the_same(frozen: Values, first: Values, later: Values) -> bool:
    """Say whether a later call is one that the file should take."""
    return first.keys() == later.keys() and all(
        later[name] == first[name] for name in frozen if name in first
    )
