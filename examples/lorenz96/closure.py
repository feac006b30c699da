"""The model of docs/life-cycle.md: the coupling as a cubic in each slow variable."""

import functools
import json
from pathlib import Path
from typing import Any

import viewbridge as vb

WEIGHTS = Path("closure.json")


def cubic(weights: Any, slow: Any) -> Any:
    x = slow / 10  # keeps the powers near 1
    return weights[0] + x * (weights[1] + x * (weights[2] + x * weights[3]))


@functools.cache
def trained() -> Any:
    return json.loads(WEIGHTS.read_text())


@vb.takes("xp")
def predict(slow: Any, coupling: Any) -> None:
    largest = float(abs(slow).max())
    if largest > trained()["largest"]:
        raise ValueError(f"{largest:.1f} is beyond the training data")
    coupling[...] = cubic(trained()["weights"], slow)
