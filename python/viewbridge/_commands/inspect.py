"""`python -m viewbridge inspect`: what an exported model takes, gives and costs."""

import argparse
import os
import sys
from pathlib import Path

from viewbridge import _core
from viewbridge._model import Parameter


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = (
        "Print an exported model's inputs, outputs, metadata and work for each row. If anything "
        "in it is unsupported, that is listed, and the exit status is 1."
    )
    parser.add_argument("file", type=Path, help="an ONNX file")


def shown(text: str) -> str:
    """A file's text must not steer the terminal."""
    return text if text.isprintable() else repr(text)


def describe(parameter: Parameter) -> str:
    extents = [
        "rows" if axis == parameter.row_axis else "*" if extent is None else str(extent)
        for axis, extent in enumerate(parameter.shape)
    ]
    return f"{shown(parameter.name)}: {parameter.dtype or 'unsupported'} ({', '.join(extents)})"


def main(options: argparse.Namespace) -> None:
    summary = _core.inspect_network(os.fsencode(options.file))
    (inputs, outputs, metadata), opset, weight_bytes, operations, unsupported = summary
    print(f"{options.file}: opset {opset}, {weight_bytes:,} bytes of weights")
    for role, parameters in [("input", inputs), ("output", outputs)]:
        for parameter in parameters:
            print(f"{role:12}{describe(Parameter(*parameter))}")
    for key, value in metadata.items():
        print(f"{'metadata':12}{shown(key)}: {shown(value)}")
    for finding in unsupported:
        print(f"{'unsupported':12}{finding}")
    if unsupported:
        sys.exit(1)
    has_rows = Parameter(*outputs[0]).row_axis is not None
    print(f"{'rows':12}{'independent' if has_rows else 'not independent, so the model runs whole'}")
    unit = "row" if has_rows else "call"
    work = (
        "depends on a free extent" if operations is None else f"{operations:,} operations a {unit}"
    )
    print(f"{'work':12}{work}")
