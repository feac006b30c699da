"""Draws a model's errors, for `replay` and `figures`."""

import importlib
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

# For each field, the indices of its calls and its RMS error in each.
History = Mapping[str, tuple[Sequence[float], Sequence[float]]]

_MOST_FIELDS = 12


class Plot:
    """It refuses at once what saving would, since a replay may take hours."""

    def __init__(self, command: str, path: Path) -> None:
        try:
            self._figure = importlib.import_module("matplotlib.figure").Figure(layout="constrained")
        except ModuleNotFoundError as error:
            raise ValueError(f"{command}: --plot needs matplotlib. Install it.") from error
        formats = self._figure.canvas.get_supported_filetypes()
        if path.suffix and path.suffix[1:].lower() not in formats:
            raise ValueError(
                f"{command}: expected --plot to end in {', '.join(formats)}, got {path}."
            )
        if not path.parent.is_dir():
            raise ValueError(
                f"{command}: expected --plot in a folder that exists, got {path}. Make it."
            )
        self._path = path

    def save(self, fields: Mapping[str, Any], history: History | None = None) -> None:
        """Give each of the worst fields a row of panels, since each has a scale of its own."""
        names = sorted(fields, key=lambda name: -_badness(fields[name]))[:_MOST_FIELDS]
        has_levels = any(fields[name]["levels"] for name in names)
        columns = 1 + has_levels + (history is not None)
        self._figure.set_size_inches(4 * columns, 2.8 * max(len(names), 1))
        if len(names) < len(fields):
            self._figure.suptitle(f"The worst {len(names)} of {len(fields)} fields")
        rows = self._figure.subplots(max(len(names), 1), columns, squeeze=False)
        for name, panels in zip(names, rows, strict=False):
            field = fields[name]
            _draw_errors(panels[0], field)
            panels[0].set_title(name, parse_math=False)
            if has_levels:
                _draw_skill(panels[1], field)
            if history is not None:
                panels[-1].plot(*history[name], ".")
                panels[-1].set(xlabel="index in the recording", ylabel="RMS error")
        self._figure.savefig(self._path, dpi=150)


def _badness(field: Mapping[str, Any]) -> float:
    if field["scale"] > 0:
        return float(field["rms_error"] / field["scale"])
    return math.inf if field["max_error"] else 0


def _draw_errors(axes: Any, field: Mapping[str, Any]) -> None:
    titles = {"bias": "bias", "rms_error": "RMS error", "max_error": "worst", "scale": "scale"}
    if not field["levels"]:
        sizes = [field[key] if math.isfinite(field[key]) else math.nan for key in titles]
        axes.bar(list(titles.values()), sizes)
        return
    for key, title in titles.items():
        axes.plot([level[key] for level in field["levels"]], marker=".", label=title)
    axes.set(xlabel="level")
    axes.legend()


def _draw_skill(axes: Any, field: Mapping[str, Any]) -> None:
    skills = [level["r_squared"] for level in field["levels"]]
    axes.plot(skills, marker=".")
    axes.set(xlabel="level", ylabel="R²")
    if any(skill < -1 for skill in skills):  # one hopeless level would flatten the others
        axes.set_ylim(-1, 1.05)
