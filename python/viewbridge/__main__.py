"""The command line: `python -m viewbridge`."""

import argparse
import io
import sys
from pathlib import Path

from viewbridge import _core
from viewbridge._commands import (
    doctor,
    export,
    figures,
    inspect,
    repair,
    replay,
    report,
    run,
    training_range,
)


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m viewbridge",
        description="Run a command, or print what a build needs to know about this installation. "
        "A wrong option or file ends it with a message and the exit status 2.",
    )
    query = parser.add_mutually_exclusive_group()
    query.add_argument("--version", action="version", version=_core.__version__)
    for folder, purpose in [
        ("cmake", "print the value for viewbridge_DIR"),
        ("include", "print the folder of the headers"),
    ]:
        query.add_argument(
            f"--{folder}-dir", action="store_const", const=folder, dest="query", help=purpose
        )
    commands = parser.add_subparsers()
    for name, command, purpose in [
        ("run", run, "run a Kokkos program with tools"),
        ("report", report, "merge what the built-in tools wrote on each rank"),
        ("replay", replay, "call a function or an ONNX file with recorded arguments, and compare"),
        ("range", training_range, "write the range of a recording's inputs, for a guard"),
        ("figures", figures, "merge and plot what a shadow saved on each rank"),
        ("export", export, "write a PyTorch function as an ONNX file for the same calls"),
        ("repair", repair, "make the recording of a killed run safe for other HDF5 readers"),
        ("inspect", inspect, "show an exported model's signature, and what is unsupported"),
        ("doctor", doctor, "show the back ends and frameworks, and what is wrong with them"),
    ]:
        subparser = commands.add_parser(name, help=purpose)
        subparser.set_defaults(main=command.main)
        command.add_arguments(subparser)
    return parser


def main() -> None:
    parser = make_parser()
    options = parser.parse_args()
    if options.query:
        print(Path(_core.__file__).absolute().parent / options.query)
    elif "main" not in options:
        parser.error("expected a command or an option. See --help.")
    else:
        # Labels and paths are any text, and a terminal's encoding may lack some of it.
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        try:
            options.main(options)
        except (OSError, ValueError, ModuleNotFoundError, MemoryError) as error:
            parser.exit(2, f"{error}\n")


if __name__ == "__main__":
    main()
