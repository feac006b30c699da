"""`python -m viewbridge export`: a function as an ONNX file, with a recording for its examples."""

import argparse
import functools
from pathlib import Path
from typing import Any

import numpy as np

from viewbridge import _core
from viewbridge._commands.target import find_function, open_calls
from viewbridge._export import Example, export_examples
from viewbridge._recording.dataset import Recording
from viewbridge._recording.layout import Node, build, paths_of
from viewbridge._recording.stored_call import StoredCall

_LATER_CALLS = 3


def _axis(text: str) -> int | None:
    try:
        return None if text == "none" else int(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"expected an axis or none, got {text!r}") from None


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = (
        "Write a PyTorch function as an ONNX file. The example is the first recorded call that "
        "has no empty array, and up to three later calls join the check."
    )
    add = parser.add_argument
    add("target", metavar="module:function", help='a function with takes("torch")')
    add("--like", type=Path, required=True, metavar="FILE", help="a recording of the host's calls")
    add("-o", "--output", type=Path, required=True, metavar="FILE", help="the ONNX file to write")
    add("--function", help="whose recorded calls to use, if none has the target's name")
    add("--rows", type=_axis, default=0, metavar="AXIS", help="the axis of the rows (0), or none")


def _leaf(call: StoredCall, node: Node) -> Any:
    name = node["name"]
    if node["kind"] != "array":
        return object() if node["kind"] == "unrecorded" else call.inputs[name]
    # An out argument's old values are not saved. Its new ones have the type and the shape.
    array = (
        np.array(call.inputs[name]) if name in call.inputs else np.zeros_like(call.outputs[name])
    )
    array.flags.writeable = node["intent"] != "in"
    return _core.asview(array)


def _examples(recording: Recording) -> list[Example]:
    """Return the first call that has rows, and a few from the rest of the run."""

    def is_full(call: StoredCall) -> bool:
        return all(np.size(value) for value in call.inputs.values())

    def example(call: StoredCall) -> Example:
        leaf = functools.partial(_leaf, call)
        return build(call.signature["arguments"], leaf), build(call.signature["keywords"], leaf)

    first = next((index for index in range(len(recording)) if is_full(recording._read(index))), 0)
    indices = np.unique(np.linspace(first, len(recording) - 1, 1 + _LATER_CALLS, dtype=int))
    return [example(recording._read(index)) for index in indices.tolist()]


def main(options: argparse.Namespace) -> None:
    if options.output.resolve() in map(Path.resolve, [options.like, *paths_of(options.like)]):
        raise ValueError(f"export: {options.output} is the recording. Name another output.")
    with open_calls("export", options.like, options.target, options.function) as recording:
        if not recording:
            raise ValueError(f"export: {options.like} has no call that succeeded. Record again.")
        examples = _examples(recording)
    export_examples(find_function("export", options.target), examples, options.output, options.rows)
    print(f"wrote {options.output}, which agrees with {options.target}")
