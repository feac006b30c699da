"""Exported networks on one core, beside ONNX Runtime, OpenVINO and PyTorch.

    python benchmarks/networks.py [NAME...]

Every library is called from Python on NumPy's float32 arrays. They take turns, and each figure is
the least of its turns, so that a busy machine slows none more than another.
"""

import importlib.util
import os
import subprocess
import sys
import tempfile
import time
import warnings
from functools import partial
from itertools import pairwise
from pathlib import Path

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import numpy as np
import onnxruntime
import torch
from torch import nn

import viewbridge as vb
from viewbridge import _core

LEVELS = 60


def perceptron(widths, activation=nn.ReLU):
    layers = [part for pair in pairwise(widths) for part in (nn.Linear(*pair), activation())]
    return nn.Sequential(*layers[:-1])


def block(inputs, outputs):
    convolution = nn.Conv1d(inputs, outputs, 3, padding=1)
    return nn.Sequential(convolution, nn.GroupNorm(8, outputs), nn.SiLU())


class UNet(nn.Module):
    def __init__(self, width=32):
        super().__init__()
        self.top = nn.Sequential(block(9, width), block(width, width))
        self.middle = nn.Sequential(block(width, 2 * width), block(2 * width, 2 * width))
        self.bottom = nn.Sequential(block(2 * width, 4 * width), block(4 * width, 2 * width))
        self.middle_up = block(4 * width, width)
        self.top_up = nn.Sequential(block(2 * width, width), nn.Conv1d(width, 4, 1))
        self.down, self.up = nn.MaxPool1d(2), nn.Upsample(scale_factor=2)

    def forward(self, x):
        top = self.top(x)
        middle = self.middle(self.down(top))
        middle = self.middle_up(torch.cat([middle, self.up(self.bottom(self.down(middle)))], 1))
        return self.top_up(torch.cat([top, self.up(middle)], 1))


class Lstm(nn.Module):
    def __init__(self, width=64):
        super().__init__()
        self.lstm = nn.LSTM(9, width, batch_first=True, bidirectional=True)
        self.head = nn.Linear(2 * width, 4)

    def forward(self, x):
        return self.head(self.lstm(x)[0])


COLUMN_TARGETS = {1: 1.0, 16: 1.0, 96: 1.5, 1536: 1.5}
LARGE_TARGETS = {96: 1.0, 1536: 1.0}
# For each: how to make it, the shape of a row, and the speed wanted for each number of rows.
NETWORKS = {
    "pointwise": (partial(perceptron, [8, 64, 64, 4]), (8,), {16: 2.5, 96: 2.5, 1536: 2.5}),
    "column": (partial(perceptron, [61, *[128] * 4, 148]), (61,), COLUMN_TARGETS),
    "tanh": (partial(perceptron, [10, *[133] * 5, 8], nn.Tanh), (10,), COLUMN_TARGETS),
    "climsim": (
        partial(perceptron, [124, 768, 640, 512, 640, 640, 128], partial(nn.LeakyReLU, 0.15)),
        (124,),
        LARGE_TARGETS,
    ),
    "unet": (UNet, (9, LEVELS), LARGE_TARGETS),
    "lstm": (Lstm, (LEVELS, 9), LARGE_TARGETS),
}


def export(network, shape, path):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        free_rows = {"input_names": ["x"], "dynamic_axes": {"x": {0: "rows"}}}
        torch.onnx.export(network, torch.zeros(2, *shape), path, dynamo=False, **free_rows)
    return path


def microseconds(calls, seconds=2.0):
    """The least time of each, in turns of about a millisecond or of one call."""

    def once(call, count):
        start = time.perf_counter()
        for _ in range(count):
            call()
        return (time.perf_counter() - start) / count

    counts = {name: int(1e-3 / min(once(c, 1), once(c, 1))) + 1 for name, c in calls.items()}
    least = dict.fromkeys(calls, np.inf)
    end, turns = time.perf_counter() + seconds, 0
    while turns < 5 or time.perf_counter() < end:
        for name, call in calls.items():
            least[name] = min(least[name], 1e6 * once(call, counts[name]))
        turns += 1
    return least


def peers_of(network, path):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
    peers = {
        "ONNX Runtime": lambda x: session.run(None, {"x": x})[0],
        "PyTorch": lambda x: network(torch.from_numpy(x)),
    }
    if importlib.util.find_spec("openvino"):
        import openvino

        settings = {"INFERENCE_NUM_THREADS": 1, "INFERENCE_PRECISION_HINT": "f32"}
        settings["ENABLE_CPU_PINNING"] = False
        request = openvino.Core().compile_model(path, "CPU", settings).create_infer_request()
        peers["OpenVINO"] = lambda x: request.infer([x], share_inputs=True, share_outputs=True)[0]
    return peers


def padded_doubles(shape):
    return np.ones((*shape[:-1], shape[-1] // 8 * 8 + 8))[..., : shape[-1]]


def operations_at_peak():
    """A microsecond, from a loop of nothing but independent fused multiply-adds."""
    source = Path(__file__).with_name("peak.cpp")
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "peak")
        flags = ["-O2", "-march=native", "-ffp-contract=fast", "-std=c++17"]
        subprocess.run([os.environ.get("CXX", "c++"), *flags, source, "-o", program], check=True)
        return float(subprocess.check_output([program]))


def compare(name, folder, peak):
    make, shape, targets = NETWORKS[name]
    network = make().eval()
    path = export(network, shape, folder / f"{name}.onnx")
    model, peers = vb.Model(path), peers_of(network, path)
    operations = _core.inspect_network(bytes(path))[3]
    for rows, target in targets.items():
        x = np.random.default_rng(0).standard_normal((rows, *shape), np.float32)
        y = model(x)
        np.testing.assert_allclose(y, peers["ONNX Runtime"](x), atol=1e-4)
        wide_x, wide_y = padded_doubles(x.shape), padded_doubles(y.shape)
        wide_x[:] = x
        calls = {"ours": partial(model, x, out=y), "padded": partial(model, wide_x, out=wide_y)}
        times = microseconds(calls | {peer: partial(call, x) for peer, call in peers.items()})
        ours = times["ours"]
        speeds = [
            f"{times[peer] / ours:.2f}" if peer in times else "absent"
            for peer in ("ONNX Runtime", "OpenVINO", "PyTorch")
        ]
        share = f"{rows * operations / ours / peak:.0%}"
        padding = f"{times['padded'] / ours - 1:+.0%}"
        print_row(name, rows, f"{ours:.1f}", target, *speeds, share, padding)
    return path


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def compare_threads(path, rows=21_600):
    x, y = np.ones((rows, 61), np.float32), np.ones((rows, 148), np.float32)
    calls = {count: partial(vb.Model(path, threads=count), x, out=y) for count in (1, 2)}
    for count in (1536, rows):
        calls = {
            threads: partial(call.func, x[:count], out=y[:count]) for threads, call in calls.items()
        }
        times = microseconds(calls, seconds=4)
        print(f"Two threads, column, {count} rows: {times[1] / times[2]:.2f} times one")


FIRST_CALL = """
import sys, time, numpy, viewbridge
def kilobytes(field):
    return int(open("/proc/self/status").read().split(field)[1].split()[0])
x = numpy.ones((96, 61), "float32")
before, start = kilobytes("VmRSS:"), time.perf_counter()
viewbridge.Model(sys.argv[1])(x)
print(f"{1e3 * (time.perf_counter() - start):.1f} ms, {(kilobytes('VmHWM:') - before) / 1024:.1f} MB")
"""


def main():
    torch.set_num_threads(1)
    torch.set_grad_enabled(False)
    torch.manual_seed(0)
    peak = operations_at_peak()
    print(f"The core's peak is {2e-3 * peak:.0f} GFLOP/s. Speeds are ours over the peer's.\n")
    titles = "Network, Rows, µs, Target, ONNX Runtime, OpenVINO, PyTorch, Of peak, Padded doubles"
    print_row(*titles.split(", "))
    print_row(*["---"] * 9)
    with tempfile.TemporaryDirectory() as folder:
        paths = {name: compare(name, Path(folder), peak) for name in sys.argv[1:] or NETWORKS}
        if "column" in paths:
            print()
            compare_threads(paths["column"])
            first = subprocess.check_output([sys.executable, "-c", FIRST_CALL, paths["column"]])
            print(f"Loading the column network and calling it once: {first.decode()}", end="")


if __name__ == "__main__":
    main()
