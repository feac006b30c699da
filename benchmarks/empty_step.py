"""The Python side of fortran_overhead.cpp."""

from typing import Any

import viewbridge as vb


@vb.takes("numpy")
def step(x: Any, y: Any, gain: float, mixed: Any, total: Any) -> None:
    mixed[0, 0] = total[0] = gain
