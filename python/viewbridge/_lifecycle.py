"""Starts and stops the Kokkos of every attached extension."""

import gc
import itertools
import os
import re
import sys
from collections.abc import Sequence

from viewbridge import _core

# Kokkos ends the process on a bad value for one of these.
_VALUES = {
    "--kokkos-num-threads": (r"0*[1-9]\d{0,8}", "a positive integer"),
    "--kokkos-device-id": (r"\d{1,9}", "an integer from 0"),
    "--kokkos-map-device-id-by": (r"random|mpi_rank", "random or mpi_rank"),
    "--kokkos-tools-libs": (r".+", "a path"),
}


def initialize(arguments: Sequence[str] | None = None) -> bool:
    """Initialize every attached Kokkos, and each one that attaches until `finalize`.

    Kokkos reads its `--kokkos-*` options from `arguments`, or else from `sys.argv`, up to `--`.
    Return whether anything was started.
    """
    if isinstance(arguments, str):
        raise TypeError(f"initialize: expected a list of options, got {arguments!r}. Split it.")
    options = sys.argv[1:] if arguments is None else arguments
    options = list(itertools.takewhile(lambda option: option != "--", options))
    device = -1
    for option in options:
        name, _, value = option.partition("=")
        pattern, expected = _VALUES.get(name, (r"(?s).*", ""))
        if not re.fullmatch(pattern, value, re.ASCII):
            raise ValueError(f"initialize: expected {name}= and {expected}, got {option!r}.")
        if name == "--kokkos-device-id":
            device = int(value)
    program = sys.argv[0] if sys.argv else "python"
    return _core.initialize([os.fsencode(text) for text in (program, *options)], device)


def finalize() -> bool:
    """Finalize every attached Kokkos, and return whether anything was stopped.

    Views and arrays that are still alive stay readable. A program that embeds Python keeps the
    Kokkos that it initialized itself.
    """
    gc.collect()  # an extension's own objects may hold Views, which cannot be freed afterwards
    is_embedded = not any(sys.orig_argv)
    return _core.finalize(not is_embedded)
