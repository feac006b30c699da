"""Merges the files that each rank's built-in tools wrote."""

import contextlib
import itertools
import json
import os
import re
import warnings
from pathlib import Path
from typing import Any, NamedTuple

from viewbridge.tools._live_tables import LiveTables, Row, Tables, read_live_tables

_Columns = dict[str, dict[str, type | None]]

_FORMAT = 1
_FILE_NAME = re.compile(r"(timer|memory|trace)\.rank\d+\.run\d+\.json")
_RUN = re.compile(rb'"ranks":\s*(\d{1,20}),\s*"tools":\s*(.*?),\s*"started"')
_TIME = re.compile(rb'"(?:started|ended|ts)":\s*(\d{1,20})')
_END_BYTES = 3 << 16  # more than the blanks at the end of a trace that was killed
_TIME_NAMES = {"regions": list, "kind": str, "name": str}


def read_report(folder: str | os.PathLike[str] = "viewbridge-profile") -> Tables:
    """Merge the tables of each rank in the latest run.

    A number `x` becomes `x_min`, `x_mean` and `x_max`, in which a rank without that row counts as
    0. `ranks` says how many have it. It warns of ranks that did not finish, and raises `ValueError`
    for a damaged file.
    """
    return merge_tables(latest_run(Path(folder)))


def latest_run(folder: Path) -> dict[str, dict[int, Path]]:
    """Give the file of each tool and rank, from the run that ended last."""
    files = [_File.of(path) for path in folder.glob("*") if _FILE_NAME.fullmatch(path.name)]
    if not files:
        raise FileNotFoundError(
            f"report: expected files such as timer.rank0.run1.json in {folder}, found none. "
            "Run a Kokkos program with python -m viewbridge run --tool timer first."
        )
    # By its end, since a program outlasts the helper processes that it starts.
    files.sort()
    latest: dict[str, dict[int, Path]] = {}
    for file in files:
        if (file.ranks, file.tools) == (files[-1].ranks, files[-1].tools):
            latest.setdefault(file.tool, {})[file.rank] = file.path
    return {tool: dict(sorted(latest[tool].items())) for tool in sorted(latest, reverse=True)}


def merge_tables(run: dict[str, dict[int, Path]]) -> Tables:
    merged: Tables = {}
    for tool, files in run.items():
        reports = [] if tool == "trace" else _tables_of_ranks(tool, files)
        for name in reports[0] if reports else ():
            merged[name] = _merge([report.get(name, []) for report in reports])
    return merged


class _File(NamedTuple):
    last_time: int
    path: Path
    tool: str
    rank: int
    ranks: int
    tools: bytes

    @classmethod
    def of(cls, path: Path) -> "_File":
        """Read its two ends alone, since it may be huge, or cut short."""
        with path.open("rb") as file:
            run = _RUN.search(file.read(_END_BYTES))
            file.seek(max(path.stat().st_size - _END_BYTES, 0))
            times = [0, *map(int, _TIME.findall(file.read()))]
        with contextlib.suppress(ValueError):  # `_read` names a damaged one that it needs
            if live := _live_beside(path):
                times.append(live.last_microsecond)
        tool, rank, _ = path.name.split(".", 2)
        ranks, tools = (int(run[1]), run[2]) if run else (0, b"")
        return cls(max(times), path, tool, int(rank.removeprefix("rank")), ranks, tools)


def _kind_of(table: str, column: str, value: Any) -> type | None:
    if (table, column) == ("times", "regions"):
        return list if type(value) is list and all(type(name) is str for name in value) else None
    if type(value) in (int, float):
        return float if 0 <= value < 2**64 else None
    return str if type(value) is str else None


def _can_merge(table: str, rows: Any, columns: _Columns) -> bool:
    """Whether each row has the kinds of value of the table's first, on whichever rank that was."""
    for row in rows:
        kinds = {column: _kind_of(table, column, value) for column, value in row.items()}
        if None in kinds.values() or kinds != columns.setdefault(table, kinds):
            return False
        if table == "times" and not kinds.items() >= _TIME_NAMES.items():
            return False
    return type(rows) is list


def _live_beside(path: Path) -> LiveTables | None:
    return read_live_tables(path.with_suffix(".live"))


class _Report(NamedTuple):
    ranks: int
    tables: Tables
    live: LiveTables | None


def _load(path: Path) -> tuple[Any, LiveTables | None]:
    text = path.read_bytes()
    try:
        return json.loads(text), None
    except ValueError:
        # That rank is still running, or was killed, perhaps while it wrote this file.
        run, live = _RUN.search(text), _live_beside(path)
        if run and live:
            return {"format": _FORMAT, "ranks": int(run[1]), "tables": live.tables}, live
        if re.fullmatch(rb'|\{"format":1,.*"started":\d+', text):
            raise EOFError from None
        raise


def _read(path: Path, columns: _Columns) -> _Report | None:
    try:
        report, live = _load(path)
        found = report["format"]
        is_whole = found != _FORMAT or (
            isinstance(report["ranks"], int)
            and all(_can_merge(table, rows, columns) for table, rows in report["tables"].items())
        )
    except EOFError:
        return None
    except (AttributeError, KeyError, TypeError, ValueError, RecursionError):
        is_whole = False
    if not is_whole:
        raise ValueError(f"report: {path} is damaged. Remove it to merge the other ranks.")
    if found != _FORMAT:
        raise ValueError(f"report: expected format {_FORMAT} in {path}, got {found!r}. Upgrade.")
    return _Report(report["ranks"], report["tables"], live)


def _tables_of_ranks(tool: str, files: dict[int, Path]) -> list[Tables]:
    columns: _Columns = {}
    reports = {rank: report for rank, path in files.items() if (report := _read(path, columns))}
    size = max([0, *(report.ranks for report in reports.values())])
    if missing := size + sum(rank >= size for rank in files) - len(reports):
        ranks = itertools.chain(range(size), files)
        first = next(rank for rank in ranks if rank not in reports)
        _warn(missing, first, f"wrote no {tool} tables, and are left out.")
    unfinished = {rank: report.live for rank, report in reports.items() if report.live}
    if unfinished:
        text = f"did not finish, so their {tool} tables count up to their last event."
        _warn(len(unfinished), min(unfinished), text)
    if lacking := [rank for rank, live in unfinished.items() if live.lacks_rows]:
        _warn(len(lacking), lacking[0], f"had no room on the disk for some {tool} rows.")
    return [report.tables for report in reports.values()]


def _warn(count: int, first: int, text: str) -> None:
    warnings.warn(f"report: {count} of the ranks, from rank {first}, {text}", stacklevel=5)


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
