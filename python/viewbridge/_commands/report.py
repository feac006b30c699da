"""`python -m viewbridge report`: the merged tables, and one timeline for all ranks."""

import argparse
import itertools
import json
import os
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path

from viewbridge.tools._live_tables import Row
from viewbridge.tools._report import latest_run, merge_tables

_SIZES = {"times": "seconds", "spaces": "high_water_bytes", "labels": "high_water_bytes"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = (
        "Print the tables of the latest run, merged over its ranks, and join its traces into "
        "trace.json. That run may have been killed."
    )
    parser.add_argument(
        "folder",
        nargs="?",
        type=Path,
        default=Path("viewbridge-profile"),
        help="the --output of run",
    )
    parser.add_argument("--json", action="store_true", help="print the tables as JSON")


def main(options: argparse.Namespace) -> None:
    run = latest_run(options.folder)
    for files in run.values():
        others = f" and {len(files) - 1} more ranks" * (len(files) > 1)
        print(f"Reading {next(iter(files.values()))}{others}.", file=sys.stderr)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        tables = merge_tables(run)
    for warning in caught:
        print(warning.message, file=sys.stderr)
    if options.json:
        print(json.dumps(tables, indent=1))
    else:
        print("\n\n".join(_table_text(name, rows) for name, rows in tables.items()))
    if traces := run.get("trace"):
        merged = options.folder / "trace.json"
        _merge_traces(list(traces.values()), merged)
        print(f"Open {merged} in Perfetto for the timeline.", file=sys.stderr)


def _merge_traces(paths: list[Path], merged: Path) -> None:
    # Under another name at first, so that a full disk leaves no half of a trace.
    partial = merged.with_suffix(f".{os.getpid()}.partial")
    try:
        with partial.open("wb") as output:
            separator = b"["
            for event in itertools.chain.from_iterable(map(_events_in, paths)):
                output.write(separator + b"\n" + event)
                separator = b","
            output.write(b"[]\n" if separator == b"[" else b"\n]\n")
        partial.replace(merged)
    except OSError as error:
        raise OSError(f"report: cannot join the traces into {merged}: {error}") from None
    finally:
        partial.unlink(missing_ok=True)


def _events_in(path: Path) -> Iterator[bytes]:
    """Go line by line, since a trace may be larger than memory, or cut short by a crash."""
    with path.open("rb") as lines:
        for line in lines:
            event = line.rstrip(b", \r\n")
            if event.startswith(b"{") and (line.endswith((b"},\n", b"},\r\n")) or _is_json(event)):
                yield event


def _is_json(text: bytes) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


def _as_tree(rows: list[Row]) -> Iterator[Row]:
    """Put each region's rows under it, and indent them."""
    children: dict[tuple[str, ...], list[Row]] = {}
    for row in rows:
        children.setdefault(tuple(row["regions"]), []).append(row)

    def under(path: tuple[str, ...]) -> Iterator[Row]:
        for row in children.get(path, []):
            rest = {key: value for key, value in row.items() if key not in ("name", "regions")}
            yield {"name": "  " * len(path) + row["name"], **rest}
            if row["kind"] == "region":
                yield from under((*path, row["name"]))

    return under(())


def _escaped(character: str) -> str:
    """As in JSON, for all that could end a line or control a terminal."""
    return json.dumps(character, ensure_ascii=not character.isprintable())[1:-1]


def _cell(column: str, value: str | float) -> str:
    if isinstance(value, str):
        return value if value.isprintable() else "".join(map(_escaped, value))
    if column.startswith("seconds"):
        return f"{value:.6f}"
    return f"{value:.1f}".removesuffix(".0")


def _table_text(title: str, rows: list[Row]) -> str:
    if not rows:
        return f"{title}: none"
    rows = sorted(rows, key=lambda row: -row.get(f"{_SIZES.get(title, 'bytes')}_max", 0))
    rows = list(_as_tree(rows)) if title == "times" else rows
    columns = []
    for key, first in rows[0].items():
        cells = [key, *(_cell(key, row[key]) for row in rows)]
        # One mangled name would otherwise push every other row off the screen.
        width = min(max(map(len, cells)), 60)
        columns.append(
            [c.ljust(width) if isinstance(first, str) else c.rjust(width) for c in cells]
        )
    return "\n".join([f"{title}:", *("  ".join(line) for line in zip(*columns, strict=True))])
