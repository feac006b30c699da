"""A simulation and a framework on a GPU, with kernels slow enough to lose any race."""

import contextlib

import torch

import hooks
import viewbridge as vb
from project import HAS_CUDA, load

if HAS_CUDA:
    import cupy as cp

SLOW = 60_000_000  # cycles, about 30 ms
SPIN = """
extern "C" __global__ void spin(long long cycles) {
  const long long start = clock64();
  while (clock64() - start < cycles) {}
}"""

# How C++ calls, and how Python gets its array.
CALLS = [
    ("function", "takes"),
    ("instance", "takes"),
    ("pybind11", "takes"),
    ("function", "to"),
    ("instance", "from_dlpack"),
    ("pybind11", "to"),
    ("pybind11", "from_dlpack"),
    ("pybind11", "asarray"),
    ("c_api", "to"),
]


class CuPy:
    name = "cupy"

    def __init__(self):
        self.kernel = cp.RawKernel(SPIN, "spin")
        self.side = cp.cuda.Stream(non_blocking=True)
        self.readers = {"to": vb.to_cupy, "from_dlpack": cp.from_dlpack, "asarray": cp.asarray}

    def on_side_stream(self):
        return self.side

    def spin(self, cycles):
        self.kernel((1,), (1,), (cycles,))

    def empty(self):
        return cp.empty(1)


class Torch:
    name = "torch"

    def __init__(self):
        self.side = torch.cuda.Stream()
        self.readers = {
            "to": vb.to_torch,
            "from_dlpack": torch.from_dlpack,
            "asarray": torch.as_tensor,
        }

    def on_side_stream(self):
        return torch.cuda.stream(self.side)

    def spin(self, cycles):
        torch.cuda._sleep(cycles)

    def empty(self):
        return torch.empty(1, dtype=torch.float64, device="cuda")


class Scene:
    """A simulation and a framework, each on its default stream or on a non-blocking one."""

    def __init__(self, framework, kokkos_stream, python_stream, space="Cuda"):
        self.framework = framework
        self.simulation = getattr(load("slow_kernels"), space)(kokkos_stream == "own")
        self.stream = framework.on_side_stream if python_stream == "own" else contextlib.nullcontext
        self.takes = vb.takes(framework.name)
        self.result = framework.empty()
        self.kokkos_has_own_stream = kokkos_stream == "own"
        self.python_has_own_stream = python_stream == "own"

    def reset(self):
        torch.cuda.synchronize()
        self.result[...] = 0
        self.simulation.write(0, 0)
        torch.cuda.synchronize()

    def callee(self, reader, body):
        """Runs `body` on the scene's stream. With `takes`, that is entered after converting."""
        convert = (lambda x: x) if reader == "takes" else self.framework.readers[reader]

        def function(x):
            with self.stream():
                return body(convert(x))

        return self.takes(function) if reader == "takes" else function

    def copy_to_result(self, x):
        self.result[...] = x

    def write_slowly(self, x):
        self.framework.spin(SLOW)
        x += 1

    def slow_array(self):
        with self.stream():
            self.write_slowly(self.result)
        return self.result

    def python_saw(self):
        torch.cuda.synchronize()
        return self.result.item()

    def kokkos_sees(self):
        self.simulation.read()
        return self.simulation.seen()


def ordered_by(mode):
    return hooks.setting(ordering_mode=mode)
