"""Starts and stops the Kokkos of every attached extension."""

import gc
import itertools
import os
import re
import sys
from collections.abc import Sequence

from viewbridge import _core

_SWITCH = (r"(?i)(=(true|false|yes|no|1|0))?", "true or false")
# Kokkos ends the process if anything else follows one of these names.
_VALUES = {
    "--kokkos-num-threads": (r"=0*[1-9]\d{0,8}", "a positive integer"),
    "--kokkos-device-id": (r"=\d{1,9}", "an integer from 0"),
    "--kokkos-map-device-id-by": (r"=(random|mpi_rank)", "random or mpi_rank"),
    "--kokkos-tools-libs": (r"=.+", "a path"),
    "--kokkos-tools-library": (r"=.+", "a path"),
    "--kokkos-tools-args": (r"(?s)=.+", "the tool's arguments"),
    "--kokkos-disable-warnings": _SWITCH,
    "--kokkos-print-configuration": _SWITCH,
    "--kokkos-tune-internals": _SWITCH,
}


def initialize(arguments: Sequence[str] | None = None) -> bool:
    """Initialize the Kokkos of every extension module, also of those that are imported later.

    Kokkos reads its `--kokkos-*` options from `arguments`, or else from `sys.argv`, up to `--`.
    Return whether anything was started.

    Raises:
        ValueError: An option has a wrong value.
        RuntimeError: A Kokkos has been finalized. From version 3.7, it cannot start again.
    """
    if isinstance(arguments, str):
        raise TypeError(f"initialize: expected a list of options, got {arguments!r}. Split it.")
    options = sys.argv[1:] if arguments is None else arguments
    options = list(itertools.takewhile(lambda option: option != "--", options))
    device = -1
    for option in options:
        for name, (pattern, expected) in _VALUES.items():
            if option.startswith(name) and not re.fullmatch(pattern, option[len(name) :], re.ASCII):
                raise ValueError(f"initialize: expected {name}= and {expected}, got {option!r}.")
        if "\0" in option:
            raise ValueError(f"initialize: expected no null character, got {option!r}.")
        if option.startswith("--kokkos-device-id"):
            device = int(option.partition("=")[2])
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
