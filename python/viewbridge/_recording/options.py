"""The environment variables that control a recording."""

import dataclasses
import fnmatch
import math
import os
import re
from pathlib import Path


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


def read_options() -> Options:
    every = _read("VIEWBRIDGE_RECORD_EVERY", r"[1-9]\d{0,17}", "a positive integer")
    limit = _read(
        "VIEWBRIDGE_RECORD_LIMIT",
        r"(\d+(?:\.\d+)?) ?([KMGT]?)(?:i?B)?",
        "a size such as 500M or 2G",
    )
    functions = os.environ.get("VIEWBRIDGE_RECORD_FUNCTIONS") or "*"
    return Options(
        Path(os.environ["VIEWBRIDGE_RECORD"]).absolute(),
        [pattern.strip() for pattern in functions.split(",")],
        int(every[0]) if every else 1,
        float(limit[1]) * 1024 ** " KMGT".index(limit[2].upper() or " ") if limit else math.inf,
    )
