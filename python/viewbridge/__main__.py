"""The command line: `python -m viewbridge`."""

import argparse
from pathlib import Path

from viewbridge import _core


def main() -> None:
    """Print what a build needs to know about this installation."""
    package = Path(_core.__file__).absolute().parent
    parser = argparse.ArgumentParser(prog="python -m viewbridge")
    query = parser.add_mutually_exclusive_group(required=True)
    query.add_argument("--version", action="version", version=_core.__version__)
    query.add_argument(
        "--cmake-dir", action="store_true", help="print the value for viewbridge_DIR"
    )
    query.add_argument("--include-dir", action="store_true", help="print the folder of the headers")
    print(package / ("cmake" if parser.parse_args().cmake_dir else "include"))


if __name__ == "__main__":
    main()
