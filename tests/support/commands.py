"""`python -m viewbridge` in this process, which is fast enough for generated arguments."""

import contextlib
import io
import os
import sys

import pytest

from viewbridge.__main__ import main


def command(*words):
    """The status, the output and the errors, on a terminal that has only ASCII."""
    output, errors, status = io.TextIOWrapper(io.BytesIO(), "ascii"), io.StringIO(), 0
    with (
        pytest.MonkeyPatch.context() as patch,
        contextlib.redirect_stdout(output),
        contextlib.redirect_stderr(errors),
    ):
        patch.setattr(sys, "argv", ["viewbridge", *words])
        try:
            main()
        except SystemExit as end:
            status = end.code
    output.flush()
    return status, os.fsdecode(output.buffer.getvalue()), errors.getvalue()
