"""Reads the numbers that a tool keeps in a file until it ends (src/tools/files/live_tables.hpp)."""

import json
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

Row = dict[str, Any]
Tables = dict[str, list[Row]]

_RECORD = struct.Struct("=6q")
_NOT_OPEN = -1


class LiveTables(NamedTuple):
    tables: Tables
    last_microsecond: int
    lacks_rows: bool


class _Record(NamedTuple):
    table: str
    names: Row
    time: int
    numbers: list[int]


def read_live_tables(path: Path) -> LiveTables | None:
    """Give the tables as the tool would have at its last event, or None if it had no such file."""
    try:
        records = list(_records_in(path.read_bytes()))
        if not records:
            return None
        header, *rows = records
        if (header.table, header.names) != ("run", {"format": 1}):
            raise ValueError("expected format 1")
        # A row that is not yet counted has no time.
        rows = [row for row in rows if row.time != 0]
        now = max(record.time for record in records)
        tables = _timer_tables(rows, now) if path.name.startswith("timer") else _memory_tables(rows)
    except FileNotFoundError:
        return None
    except (AttributeError, KeyError, TypeError, RecursionError) as error:
        raise ValueError(f"{path} is damaged") from error
    clock_offset, lacks_rows, *_ = header.numbers
    return LiveTables(tables, (now + clock_offset) // 1000, bool(lacks_rows))


def _records_in(content: bytes) -> Iterator[_Record]:
    start = 0
    while start + _RECORD.size <= len(content):
        size, time, *numbers = _RECORD.unpack_from(content, start)
        if size == 0 or start + size > len(content):  # the latter in a file that is growing
            return
        if size < _RECORD.size:
            raise ValueError("expected the size of a record")
        table, names = json.loads(content[start + _RECORD.size : start + size])
        yield _Record(table, names, time, numbers)
        start += size


def _timer_tables(records: list[_Record], now: int) -> Tables:
    rows: dict[str, Row] = {}  # each thread has records of its own
    for record in records:
        calls, nanoseconds, opened, _ = record.numbers
        if opened != _NOT_OPEN:
            calls, nanoseconds = calls + 1, nanoseconds + now - opened
        row = rows.setdefault(json.dumps(record.names), {**record.names, "calls": 0, "seconds": 0})
        row["calls"] += calls
        row["seconds"] += nanoseconds / 1e9
    return {"times": list(rows.values())}


def _memory_tables(records: list[_Record]) -> Tables:
    tables: Tables = {"spaces": [], "labels": [], "leaks": [], "copies": []}
    for table, names, _, (count, size, live_count, live_size) in records:
        if table == "copies":
            tables[table].append({**names, "copies": count, "bytes": size})
        else:
            tables[table].append({**names, "allocations": count, "high_water_bytes": size})
        if table == "labels" and live_count and not names["label"].startswith("Kokkos::"):
            tables["leaks"].append({**names, "allocations": live_count, "bytes": live_size})
    return tables
