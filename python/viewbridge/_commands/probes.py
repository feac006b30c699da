"""Tries one library on real Views, for `doctor`, which runs this module once for each."""

import importlib
import json
import os
import sys
from pathlib import Path
from typing import Any

import viewbridge as vb
from viewbridge import _core

MARK = "finding: "
GPU_SPACES = {
    "CUDA": (vb.CudaSpace, "needs an NVIDIA GPU and its driver"),
    "SYCL": (vb.SYCLDeviceUSMSpace, "needs dpctl and a SYCL device"),
    "HIP": (vb.HIPSpace, "comes with a host whose Kokkos has HIP"),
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


def _probe_spaces() -> None:
    _say("ok", "Host", "HostSpace")
    for name, (space, need) in GPU_SPACES.items():
        if not _core.is_available(space):
            _say("absent", name, need)
            continue
        view = _counting(space)
        vb.deep_copy(view[::2], view[1::2])  # which needs a kernel
        _require(view.to_numpy(copy=True).tolist() == [1, 1, 3, 3], f"a copy in {space.name}")
        _say("ok", name, space.name)


def _probe_sharing(name: Any, module: Any) -> None:
    spaces = {"cupy": [], "dpnp": []}.get(name, [vb.HostSpace])
    gpu = vb.SYCLDeviceUSMSpace if name == "dpnp" else vb.CudaSpace
    if name != "numpy" and _core.is_available(gpu):
        is_blind = (name == "torch" and not module.cuda.is_available()) or (
            name == "jax" and module.default_backend() == "cpu"
        )
        if is_blind:
            _say(
                "problem", name, "this build cannot use the GPU. Install one for this CUDA driver."
            )
        else:
            spaces.append(gpu)
    for space in spaces:
        total = vb.takes(name)(lambda x: float(x.sum()))(_counting(space))
        _require(total == 6, f"a View in {space.name}")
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
