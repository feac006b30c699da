"""Merges the files that each rank's built-in tools wrote."""

import json
import os
import re
import warnings
from pathlib import Path
from typing import Any

Row = dict[str, Any]
Tables = dict[str, list[Row]]

_FORMAT = 1
_FILE_NAME = re.compile(r"(timer|memory|trace)\.rank(\d+)\.run(\d+)\.json")


def read_report(folder: str | os.PathLike[str] = "viewbridge-profile") -> Tables:
    """Merge the tables of each rank's latest run.

    A number `x` becomes `x_min`, `x_mean` and `x_max`, in which a rank without that row counts as
    0. `ranks` says how many have it.
    """
    merged: Tables = {}
    for tool, files in latest_files(Path(folder)).items():
        reports = [] if tool == "trace" else _of_one_run(tool, files)
        for name in reports[0] if reports else ():
            merged[name] = _merge([report.get(name, []) for report in reports])
    return merged


def latest_files(folder: Path) -> dict[str, dict[int, Path]]:
    """Give the file of each tool and rank."""
    matches = [match for path in folder.glob("*") if (match := _FILE_NAME.fullmatch(path.name))]
    if not matches:
        raise FileNotFoundError(
            f"report: expected files such as timer.rank0.run1.json in {folder}, found none. "
            "Run a Kokkos program with python -m viewbridge run --tool timer first."
        )
    files: dict[str, dict[int, Path]] = {}
    for match in sorted(matches, key=lambda match: (int(match[2]), int(match[3]))):
        files.setdefault(match[1], {})[int(match[2])] = folder / match[0]
    return files


def _read(path: Path) -> Row | None:
    if path.stat().st_size == 0:
        return None  # that rank is still running, or was killed
    try:
        report: Row = json.loads(path.read_bytes())
        found = report["format"]
        is_whole = found != _FORMAT or (
            isinstance(report["ranks"], int)
            and all(isinstance(row, dict) for rows in report["tables"].values() for row in rows)
        )
    except (AttributeError, KeyError, TypeError, ValueError):
        is_whole = False
    if not is_whole:
        raise ValueError(f"report: {path} is damaged. Remove it to merge the other ranks.")
    if found != _FORMAT:
        raise ValueError(f"report: expected format {_FORMAT} in {path}, got {found!r}. Upgrade.")
    return report


def _of_one_run(tool: str, files: dict[int, Path]) -> list[Tables]:
    found = {rank: _read(path) for rank, path in files.items()}
    # An earlier run with more ranks has left files that this one did not follow.
    size = next((report["ranks"] for report in found.values() if report), 0)
    reports = {rank: report for rank, report in found.items() if report and report["ranks"] == size}
    unfinished = [rank for rank, report in found.items() if report is None]
    if missing := [rank for rank in range(size) or unfinished if rank not in reports]:
        warnings.warn(
            f"report: {len(missing)} of the ranks, from rank {missing[0]}, wrote no {tool} tables, "
            "and are left out. They are still running, or were killed.",
            stacklevel=3,
        )
    return [report["tables"] for report in reports.values()]


def _merge(ranks: list[list[Row]]) -> list[Row]:
    groups: dict[str, tuple[Row, list[Row]]] = {}
    for rows in ranks:
        for row in rows:
            names = {key: value for key, value in row.items() if isinstance(value, str | list)}
            groups.setdefault(json.dumps(names), (names, []))[1].append(row)
    merged = []
    for names, rows in groups.values():
        summary: Row = {**names, "ranks": len(rows)}
        for key in (key for key in rows[0] if key not in names):
            values = [row[key] for row in rows] + [0] * (len(ranks) - len(rows))
            summary[f"{key}_min"] = min(values)
            summary[f"{key}_mean"] = sum(values) / len(values)
            summary[f"{key}_max"] = max(values)
        merged.append(summary)
    return merged
