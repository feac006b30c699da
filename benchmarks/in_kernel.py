"""A network inside a kernel, beside ONNX Runtime on a CPU and our fused kernel on a GPU.

    python benchmarks/in_kernel.py BUILD

Each figure is the least of its turns. A ratio is our time over the peer's, so less is better.
"""

import os
import shlex
import subprocess
import sys
from collections import defaultdict
from functools import partial
from pathlib import Path

import numpy as np
import torch

from compile_time import compile_command, cpu_seconds
from networks import NETWORKS, export, microseconds, peers_of, print_row

ROUNDS = 3
TARGETS = {("CPU", "pointwise"): "thread", ("CPU", "column"): "thread"}
TARGETS |= {("GPU", "pointwise"): "thread", ("GPU", "column"): "team"}
ONE_THREAD = os.environ | {"OMP_NUM_THREADS": "1", "OMP_PROC_BIND": "false"}


def compare_speed(folder, peers):
    samples = defaultdict(list)
    for _ in range(ROUNDS):
        output = subprocess.check_output(["./in_kernel"], cwd=folder, env=ONE_THREAD, text=True)
        for side, name, rows, *figures in map(str.split, output.splitlines()):
            thread, team, batch, peer = map(float, figures)
            if side == "CPU":
                x = np.random.default_rng(0).standard_normal((int(rows), *NETWORKS[name][1]), "f")
                peer = 1e3 * microseconds({name: partial(peers[name], x)}, 0.3)[name] / len(x)
            samples[side, name, rows].append((thread, team, batch, peer))
    ways = "In a thread, ns", "In a team, ns", "In batches, ns"
    print_row("Network", "Rows", *ways, "Peer, ns", "Ratio", "Ratio in batches", "Target")
    print_row(*["---"] * 9)
    for (side, name, rows), found in samples.items():
        thread, team, batch, peer = least = np.min(found, axis=0)
        way = TARGETS[side, name]
        ratio = (thread if way == "thread" else team) / peer
        ratios = f"{ratio:.2f} in a {way}", f"{batch / peer:.2f}"
        target = "1.5 of ONNX Runtime" if side == "CPU" else "2 of the fused kernel"
        times = (f"{time:.3g}" if time < 100 else f"{time:.0f}" for time in least)
        print_row(f"{side}, {name}", rows, *times, *ratios, target)


def compare_compile_time(build):
    command = f"cd {shlex.quote(str(build))} && {compile_command(build, 'header_compile_time')}"
    rounds = [[cpu_seconds(f"{command} -DUSE_HEADER={n}") for n in (0, 1)] for _ in range(ROUNDS)]
    without, using = np.min(rounds, axis=0)
    print(f"The column's header and a call add {using - without:.2f} s to {without:.2f}; target 3.")


def main():
    build = Path(sys.argv[1]).resolve()
    folder = build / "benchmarks" / "in_kernel"
    torch.manual_seed(0)
    peers = {}
    for name in "pointwise", "column":
        make, shape, _ = NETWORKS[name]
        network = make().eval()
        path = export(network, shape, folder / f"{name}.onnx")
        peers[name] = peers_of(network, path)["ONNX Runtime"]
    command = ["cmake", "--build", build, "--target", "in_kernel"]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    print()
    compare_speed(folder, peers)
    compare_compile_time(build)


if __name__ == "__main__":
    main()
