"""Recording and shuffled rows, beside h5py on the same bytes, and the memory of a long replay."""

import atexit
import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path

import h5py
import numpy as np

import viewbridge as vb
import viewbridge._recording.writing.writer

ROUNDS = 5
# The bytes of each of a call's two arrays, and the calls.
CASES = [(1 << 10, 2_000), (1 << 16, 1_500), (1 << 20, 250), (1 << 24, 20)]
# A buffer's bytes, the rows of a call, and the levels of its three fields of doubles.
ROW_CASES = [(128 << 20, 5_400, 60), (128 << 20, 96, 60), (128 << 20, 21_600, 8)]
BATCH = 1024
REPLAYED_CALLS = 2_000
REPLAY = """
import atexit, viewbridge.__main__
atexit.register(lambda: print(open("/proc/self/status").read()))
viewbridge.__main__.main()
"""


def model(x: vb.View, y: vb.View) -> None:
    """Does nothing, so that all of the time is the recording's."""


def write(how: str, nbytes: int, calls: int) -> float:
    """Seconds until the file is closed. Each way saves x once, and y before and after."""
    space = vb.CudaSpace if vb._core.is_available(vb.CudaSpace) else vb.HostSpace
    x, y = (vb.zeros(nbytes // 8, space=space) for _ in range(2))
    x[...] = y[...] = 1
    # A virtual machine stalls for seconds on memory that it has not lately used.
    with Path("warm").open("wb") as file:
        file.writelines([bytes(1 << 20)] * ((3 * nbytes * calls >> 20) + 200))
    Path("warm").unlink()
    if how == "recording":
        start = time.perf_counter()
        for _ in range(calls):  # the way of a vb::Function
            vb._core.call_as_host("model", model, [x, y], {}, {id(x): "in"}, False)
        atexit._run_exitfuncs()
        return time.perf_counter() - start
    start = time.perf_counter()
    with h5py.File("run.h5", "w") as file:
        growth = {"maxshape": (None, x.size), "chunks": (1, x.size)} if how == "appending" else {}
        shape = (0 if growth else calls, x.size)
        datasets = [file.create_dataset(name, shape, "f8", **growth) for name in "abc"]
        for call in range(calls):
            for dataset, view in zip(datasets, (x, y, y), strict=True):
                if growth:
                    dataset.resize(call + 1, axis=0)
                dataset[call] = view.to_numpy(copy=space != vb.HostSpace)
    return time.perf_counter() - start


def write_in(folder: str, how: str, nbytes: int, calls: int) -> float:
    environment = os.environ | {"VIEWBRIDGE_RECORD": "run.h5"}
    command = [sys.executable, __file__, how, str(nbytes), str(calls)]
    return float(subprocess.check_output(command, cwd=folder, env=environment))


def throughput(nbytes: int, calls: int) -> None:
    def megabytes_a_second(how: str) -> float:
        with tempfile.TemporaryDirectory() as folder:
            return 3 * nbytes * calls / write_in(folder, how, nbytes, calls) / 1e6

    rounds = [
        list(map(megabytes_a_second, ("recording", "appending", "presized"))) for _ in range(ROUNDS)
    ]
    ours, *peers = map(max, zip(*rounds, strict=True))
    ratios = "".join(f"{peer:>16.0f}{ours / peer:>7.2f}" for peer in peers)
    print(f"{nbytes >> 10:>7} kB{ours:>11.0f}{ratios}")


def physics(t: vb.View, q: vb.View, dq: vb.View) -> vb.View:
    return q


def write_rows(nbytes: int, rows: int, levels: int) -> None:
    t, q, dq = (vb.asview(np.random.default_rng(0).random((rows, levels))) for _ in range(3))
    intents = {id(t): "in", id(q): "in", id(dq): "out"}
    for _ in range(-(-nbytes // (3 * t.nbytes))):
        vb._core.call_as_host("physics", physics, [t, q, dq], {}, intents, False)


def read_in_order(path: Path, buffer: int) -> None:
    """h5py at its best: many calls in each read, into memory that it has used before."""
    with h5py.File(path, rdcc_nbytes=0) as file:
        for name in "t", "q", "dq_after":
            dataset = file["physics"][name]
            step = max(buffer // 3 // (dataset.nbytes // len(dataset)), 1)
            room = np.empty((step, *dataset.shape[1:]))
            for at in range(0, len(dataset), step):
                count = min(step, len(dataset) - at)
                dataset.read_direct(room[:count], np.s_[at : at + count])


def read_by_call(path: Path, buffer: int) -> None:
    with h5py.File(path) as file:
        datasets = [file["physics"][name] for name in ("t", "q", "dq_after")]
        for call in range(len(datasets[0])):
            for dataset in datasets:
                dataset[call]


def read_shuffled(path: Path, buffer: int) -> None:
    with vb.Recording(path) as calls:
        for _ in calls.rows().batches(BATCH, buffer=buffer):
            pass


def epochs(buffer: int, rows: int, levels: int) -> None:
    """Each reads the page cache, where the cost of shuffling shows most."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "run.h5")
        command = [sys.executable, __file__, "rows", *map(str, (10 * buffer, rows, levels))]
        subprocess.run(command, env=os.environ | {"VIEWBRIDGE_RECORD": str(path)}, check=True)

        def megabytes_a_second(read: Callable[[Path, int], None]) -> float:
            start = time.process_time()
            read(path, buffer)
            return path.stat().st_size / (time.process_time() - start) / 1e6

        ways = (read_shuffled, read_by_call, read_in_order)
        rounds = [list(map(megabytes_a_second, ways)) for _ in range(ROUNDS)]
        tracemalloc.start()
        read_shuffled(path, buffer)
        peak = tracemalloc.get_traced_memory()[1] / buffer
        tracemalloc.stop()
    ours, *peers = map(max, zip(*rounds, strict=True))
    ratios = "".join(f"{peer:>16.0f}{ours / peer:>7.2f}" for peer in peers)
    print(f"{rows:>6} x {levels:<3}{ours:>9.0f}{ratios}{peak:>16.2f}")


def replay_megabytes(calls: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        write_in(folder, "recording", 1 << 13, calls)
        command = [sys.executable, "-c", REPLAY, "replay", f"{folder}/run.h5", "recording:model"]
        done = subprocess.run(command, cwd=Path(__file__).parent, capture_output=True, check=True)
        return int(done.stdout.partition(b"VmHWM:")[2].split()[0]) / 1024


def main() -> None:
    print("Throughput in MB/s. The target is a ratio of at least 0.80.")
    print("each array  recording  h5py appending  ratio   h5py presized  ratio")
    for case in CASES:
        throughput(*case)
    print("A shuffled epoch over ten buffers of rows, in MB/s of CPU. The target is 0.50 or more.")
    print("each field    shuffled    h5py by call  ratio  h5py by buffer  ratio  peak / buffer")
    for row_case in ROW_CASES:
        epochs(*row_case)
    short, long = map(replay_megabytes, (REPLAYED_CALLS, 10 * REPLAYED_CALLS))
    print(f"Replay of {REPLAYED_CALLS} calls: {short:.1f} MB; of ten times as many: {long:.1f} MB")


if __name__ == "__main__":
    if sys.argv[1:2] == ["rows"]:
        write_rows(*map(int, sys.argv[2:]))
    elif len(sys.argv) > 1:
        print(write(sys.argv[1], *map(int, sys.argv[2:])))
    else:
        main()
