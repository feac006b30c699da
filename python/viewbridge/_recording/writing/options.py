"""The environment variables that control a recording."""

import dataclasses
import fnmatch
import math
import os
import re
from pathlib import Path

from viewbridge._core import parse_switch


@dataclasses.dataclass(frozen=True)
class Options:
    path: Path
    functions: list[str]
    every: int
    limit: float  # bytes

    def selects(self, function: str) -> bool:
        return any(fnmatch.fnmatchcase(function, pattern) for pattern in self.functions)


def _read(name: str, pattern: str, expected: str) -> re.Match[str] | None:
    value = os.environ.get(name, "").strip()
    match = re.fullmatch(pattern, value, re.ASCII | re.IGNORECASE)
    if value and not match:
        raise ValueError(f"expected {name} to be {expected}, got {value!r}. Correct it.")
    return match


def _read_limit() -> float:
    name = "VIEWBRIDGE_RECORD_LIMIT"
    is_off = parse_switch(os.environ.get(name, "")) is False
    size = r"(\d+(?:\.\d+)?) ?([KMGT]?)(?:i?B)?"
    limit = None if is_off else _read(name, size, "a size such as 500M or 2G")
    return (
        float(limit[1]) * (1 << 10 * " KMGT".index(limit[2].upper() or " ")) if limit else math.inf
    )


def read_options() -> Options:
    every = _read("VIEWBRIDGE_RECORD_EVERY", r"[1-9]\d{0,17}", "a positive integer")
    functions = os.environ.get("VIEWBRIDGE_RECORD_FUNCTIONS") or "*"
    return Options(
        Path(os.environ["VIEWBRIDGE_RECORD"]).absolute(),
        [pattern.strip() for pattern in functions.split(",")],
        int(every[0]) if every else 1,
        _read_limit(),
    )
