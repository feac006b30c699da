"""A whole step with an exported network on a GPU, beside torch.compile in a CUDA graph.

    python benchmarks/gpu_networks.py [NAME...]

The step is that of whole_step.cpp: one small kernel of the host's, and the model, on padded
doubles. Every model is replayed from a graph. All but the one with TF32 compute in IEEE float32.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import torch

import viewbridge as vb
from networks import LEVELS, Lstm, UNet, print_row
from viewbridge import _core
from whole_step import HIDDEN_WIDTHS, Network, export


def perceptron(name, inputs, outputs):
    def make():
        return Network((sum(inputs), *HIDDEN_WIDTHS[name]), outputs)

    return make, [(width,) for width in inputs], [(width,) for width in outputs]


# How to make each, the shapes of a row of its inputs and its outputs, and the speed wanted.
NETWORKS = {
    "pointwise": (*perceptron("pointwise", (3, 3, 2), (3, 1)), {16_384: 3, 1_048_576: 4}),
    "column": (*perceptron("column", (30, 30, 1), (30, 118)), {1536: 2, 21_600: 1.7, 86_400: 2}),
    "climsim": (*perceptron("climsim", (60, 60, 4), (60, 68)), {1536: 1, 21_600: 1}),
    "unet": (UNet, [(9, LEVELS)], [(4, LEVELS)], {1536: 1}),
    "lstm": (Lstm, [(LEVELS, 9)], [(LEVELS, 4)], {1536: 1}),
}


def field(rows, shape):
    *slower, width = shape
    padded = width if width < 16 else -(-width // 16) * 16
    return torch.randn(rows, *slower, padded, dtype=torch.float64, device="cuda")[..., :width]


def captured(step, uses_tf32=False):
    torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = uses_tf32
    step(), step()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step()
    return graph.replay


def microseconds(steps, count=50):
    """The median of each. They take turns, so that noise hits all alike."""
    state = torch.ones(1024, device="cuda")

    def once(step):
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(count):
            state.neg_()
            step()
        torch.cuda.synchronize()
        return (time.perf_counter() - start) / count * 1e6

    turns = [[once(step) for step in steps] for _ in range(7)]
    return [statistics.median(times) for times in zip(*turns, strict=True)]


def compare(name, rows, network, path):
    _, input_shapes, output_shapes, targets = NETWORKS[name]
    inputs = [field(rows, shape) for shape in input_shapes]
    ours, theirs = (tuple(field(rows, shape) for shape in output_shapes) for _ in range(2))
    model = vb.Model(path)

    @torch.compile(dynamic=False)
    def by_pytorch(inputs, outputs):
        results = network(*(x.float() for x in inputs))
        for output, result in zip(outputs, results if len(outputs) > 1 else [results], strict=True):
            output.copy_(result)

    ways = [captured(lambda: model(*inputs, out=ours))]
    ways += [captured(lambda: by_pytorch(inputs, theirs), tf32) for tf32 in (True, False)]
    torch.testing.assert_close(ours, theirs, atol=1e-4, rtol=1e-4)
    own, tf32, peer = microseconds(ways)
    operations = 2 * rows * _core.inspect_network(bytes(path))[3]
    floor = max(operations / 60e6, sum(x.nbytes for x in [*inputs, *ours]) / 3e6)
    target = f"{targets[rows]}{'' if peer / own >= targets[rows] else ' MISSED'}"
    times = [f"{time:.1f}" for time in (own, peer, tf32, floor)]
    print_row(name, rows, *times, f"{peer / own:.2f}", target, f"{own / floor:.1f}")


FIRST_CALL = """
import sys, time, cupy, viewbridge
inputs = [cupy.zeros((1536, width)) for width in (30, 30, 1)]
cupy.cuda.Device().synchronize()
start = time.perf_counter()
viewbridge.Model(sys.argv[1])(*inputs)
cupy.cuda.Device().synchronize()
print(f"{time.perf_counter() - start:.3f} s")
"""


def time_first_calls(path):
    # The driver has a cache of its own, which NVRTC uses.
    settings = {"VIEWBRIDGE_CACHE_DIR": str(path.parent), "CUDA_CACHE_DISABLE": "1"}
    for cache in "an empty", "a warm":
        command = [sys.executable, "-c", FIRST_CALL, path]
        seconds = subprocess.check_output(command, env=os.environ | settings, text=True)
        print(f"Loading the column network and calling it, with {cache} cache: {seconds}", end="")


def main():
    if not torch.cuda.is_available():
        return
    warnings.simplefilter("ignore")  # about the exporter, and about TF32 being off
    torch.set_grad_enabled(False)
    torch.manual_seed(0)
    print(f"{torch.cuda.get_device_name()}: µs a step. The floor is at 60 TFLOP/s or 3 TB/s.\n")
    titles = "Network, Rows, Ours, torch.compile, With TF32, Floor, Speed, Target, Times the floor"
    print_row(*titles.split(", "))
    print_row(*["---"] * 9)
    with tempfile.TemporaryDirectory() as folder:
        paths = {name: Path(folder, f"{name}.onnx") for name in sys.argv[1:] or NETWORKS}
        for name, path in paths.items():
            make, input_shapes, _, targets = NETWORKS[name]
            network = make().eval()
            export(network, input_shapes, path)
            for rows in targets:
                torch.compiler.reset()
                compare(name, rows, network.cuda(), path)
        if "column" in paths:
            print()
            time_first_calls(paths["column"])


if __name__ == "__main__":
    main()
