"""Tries one library on real Views, for `doctor`, which runs this module once for each."""

import importlib
import json
import os
import shutil
import sys
from pathlib import Path
from typing import Any

import numpy as np

import viewbridge as vb
from viewbridge import _core

MARK = "finding: "
GPU_SPACES = {
    "CUDA": (vb.CudaSpace, "needs an NVIDIA GPU and its driver"),
    "SYCL": (vb.SYCLDeviceUSMSpace, "needs dpctl and a SYCL device"),
    "HIP": (vb.HIPSpace, "needs an AMD GPU, and ROCm 6 or later on the library path"),
}
LIBRARIES = ["numpy", "scipy", "torch", "jax", "cupy", "dpnp", "mpi4py"]


def _say(verdict: str, subject: str, text: str) -> None:
    print(f"\n{MARK}{json.dumps([verdict, subject, text])}", flush=True)


def _counting(space: vb.MemorySpace) -> vb.View:
    view = vb.zeros(4, "float32", space=space)
    view[...] = [0, 1, 2, 3]
    return view


def _require(holds: bool, what: str) -> None:
    if not holds:
        raise RuntimeError(f"a wrong result from {what}")


def _copy_in(space: vb.MemorySpace, values: Any) -> vb.View:
    view = vb.zeros(values.shape, values.dtype, space=space)
    view[...] = values
    return view


def _require_stored_bits(space: vb.MemorySpace) -> None:
    path = Path(__file__).with_name("self_test.onnx")
    rows = np.fromfile(path.with_suffix(".bits"), "<f8").reshape(-1, 18)
    x, expected = rows[:, :6], rows[:, 6:]
    y = vb.zeros(expected.shape, space=space)
    vb.Model(path)(_copy_in(space, x), out=y)
    is_same = y.to_numpy(copy=True).tobytes() == expected.tobytes()
    _require(is_same, f"an exported model in {space.name}, whose bits are not the stored ones")


def _require_order(name: Any, space: vb.MemorySpace) -> None:
    """The library and viewbridge take turns on an array large enough for a race to show."""
    count, turns = 1 << 22, 25
    first, second = vb.zeros(count, "float32", space=space), vb.zeros(count, "float32", space=space)

    def increment(x: Any) -> None:
        x += 1

    step = vb.takes(name)(increment)
    for _ in range(turns):
        step(first)
        vb.deep_copy(second[::-1], first)
        first, second = second, first
    is_right = bool((first.to_numpy(copy=True) == turns).all())
    _require(is_right, f"work in {space.name}, which did not run in order")


def _probe_spaces() -> None:
    _require_stored_bits(vb.HostSpace)
    _say("ok", "Host", "HostSpace, where an exported model gives the stored bits")
    for name, (space, need) in GPU_SPACES.items():
        if not _core.is_available(space):
            _say("absent", name, need)
            continue
        view = _counting(space)
        vb.deep_copy(view[::2], view[1::2])  # which needs a kernel
        _require(view.to_numpy(copy=True).tolist() == [1, 1, 3, 3], f"a copy in {space.name}")
        if name == "SYCL" and shutil.which("icpx") is None:
            _say("ok", name, space.name)
            _say("note", name, "exported models need a Kokkos with SYCL, or icpx on PATH.")
            continue
        _require_stored_bits(space)
        _say("ok", name, f"{space.name}, where an exported model gives the stored bits")


def _gpu_space_of(name: str, module: Any) -> vb.MemorySpace:
    if name == "dpnp" or (name == "torch" and module.xpu.is_available()):
        return vb.SYCLDeviceUSMSpace
    is_nvidia = name == "numpy" or _core.is_available(vb.CudaSpace)
    return vb.CudaSpace if is_nvidia else vb.HIPSpace


def _sees_gpu(name: str, module: Any, space: vb.MemorySpace) -> bool:
    if name == "torch":
        return bool(space == vb.SYCLDeviceUSMSpace or module.cuda.is_available())
    return name != "jax" or module.default_backend() != "cpu"


def _probe_sharing(name: Any, module: Any) -> None:
    spaces = {"cupy": [], "dpnp": []}.get(name, [vb.HostSpace])
    gpu = _gpu_space_of(name, module)
    if name != "numpy" and _core.is_available(gpu):
        if _sees_gpu(name, module, gpu):
            spaces.append(gpu)
        else:
            _say("problem", name, "this build cannot use the GPU. Install one for its driver.")
    for space in spaces:
        total = vb.takes(name)(lambda x: float(x.sum()))(_counting(space))
        _require(total == 6, f"a View in {space.name}")
        if space != vb.HostSpace and name != "jax":  # whose arrays cannot be written
            _require_order(name, space)
    shared = " and ".join(space.name for space in spaces) or "nothing, for lack of a device"
    _say("ok" if spaces else "note", name, f"{module.__version__}, shares {shared}")


def _advise(name: str, module: Any) -> None:
    if name == "jax" and not module.config.jax_enable_x64:
        _say("note", name, "refuses doubles. Set JAX_ENABLE_X64=1, or give takes dtype='float32'.")
    if name == "cupy":
        cache = Path(os.environ.get("CUPY_CACHE_DIR", Path.home() / ".cupy")).absolute()
        if not os.access(next(filter(Path.exists, [cache, *cache.parents])), os.W_OK):
            _say("problem", name, f"cannot write its kernels to {cache}. Set CUPY_CACHE_DIR.")


def _probe(name: str) -> None:
    if name == "spaces":
        _probe_spaces()
        return
    module = importlib.import_module(name)
    if name == "scipy":
        _say("ok", name, module.__version__)
        _require(vb.linalg.det(vb.zeros((64, 64)).to_numpy()) == 0, "LAPACK")
        _say("ok", "LAPACK", importlib.import_module("viewbridge._lapack").chosen().name)
    elif name == "mpi4py":
        module.rc.initialize = False  # a login node may not allow it
        library = importlib.import_module("mpi4py.MPI").Get_library_version()
        first_line = library.rstrip("\0").strip().partition("\n")[0]
        _say("ok", name, f"{module.__version__}, by itself loads {first_line}")
    else:
        _advise(name, module)
        _probe_sharing(name, module)


if __name__ == "__main__":
    _probe(sys.argv[1])
