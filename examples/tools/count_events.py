"""Counts a program's events: python -m viewbridge run --tool count_events.py -- ./app"""

import json
from collections import Counter

from viewbridge.tools import DeviceInfo, SpaceHandle

requires_global_fencing = False  # counting needs no idle device
counts: Counter[str] = Counter()


def init(seq: int, ver: int, device_count: int, device_info: DeviceInfo | None) -> None:
    counts["init"] += 1


def begin_parallel_for(name: str, devid: int) -> int:
    counts["begin_parallel_for"] += 1
    return counts["begin_parallel_for"]


def end_parallel_for(kernid: int) -> None:
    counts["end_parallel_for"] += 1


def begin_parallel_reduce(name: str, devid: int) -> int:
    counts["begin_parallel_reduce"] += 1
    return 0


def begin_parallel_scan(name: str, devid: int) -> int:
    counts["begin_parallel_scan"] += 1
    return 0


def push_region(name: str) -> None:
    counts["push_region"] += 1


def allocate_data(handle: SpaceHandle, label: str, ptr: int, size: int) -> None:
    counts["allocate_data"] += 1


def finalize() -> None:
    print(json.dumps(counts))
