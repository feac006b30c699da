"""Where `make test` built things, and what that Kokkos can do."""

import atexit
import gc
import importlib
import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SUPPORT = Path(__file__).parent
BUILD = ROOT / os.environ.get("VIEWBRIDGE_TEST_BUILD", "build/distribution")
MODULES = BUILD / "tests" / "python"
PROGRAMS = BUILD / "tests" / "programs"
COUNTING_TOOL = PROGRAMS / "libcounting_tool.so"
NVTX_RECORDER = PROGRAMS / "libnvtx_recorder.so"
HAS_CUDA = any(MODULES.glob("slow_kernels.*.so"))

HAS_SYCL = find_spec("dpnp") is not None
HAS_MPI = find_spec("mpi4py") is not None
HAS_XARRAY = all(map(find_spec, ["xarray", "h5netcdf", "netCDF4"]))

NO_CUDA = "needs a Kokkos with CUDA, and a GPU"
NO_SYCL = "needs dpnp and a SYCL device"
NO_MPI = "needs mpi4py and an MPI library"
NO_TPETRA = "needs the Tpetra packages that .ci/run installs, and their Kokkos"
NO_NVTX = "needs nvidia-nvtx"
NO_XARRAY = "needs xarray, h5netcdf and netCDF4"
NO_FORTRAN = "needs gfortran"
# The only reasons for which a test may be skipped.
OUTSIDE_CI = [NO_SYCL, NO_MPI, NO_TPETRA, NO_NVTX, NO_XARRAY, NO_FORTRAN]
EXPECTED_SKIPS = [NO_CUDA] if "CI" in os.environ else [NO_CUDA, *OUTSIDE_CI]
needs_cuda = pytest.mark.skipif(not HAS_CUDA, reason=NO_CUDA)
needs_sycl = pytest.mark.skipif(not HAS_SYCL, reason=NO_SYCL)
needs_mpi = pytest.mark.skipif(not HAS_MPI, reason=NO_MPI)
needs_xarray = pytest.mark.skipif(not HAS_XARRAY, reason=NO_XARRAY)
needs_fortran = pytest.mark.skipif(not shutil.which("gfortran"), reason=NO_FORTRAN)
needs_tpetra = pytest.mark.skipif(not (PROGRAMS / "tpetra_app").exists(), reason=NO_TPETRA)
needs_nvtx = pytest.mark.skipif(not NVTX_RECORDER.exists(), reason=NO_NVTX)


def on_gpu(*values):
    return pytest.param(*values, marks=needs_cuda)


def load(name):
    """One of the extension modules in modules/."""
    if name not in sys.modules:
        if str(MODULES) not in sys.path:
            sys.path.append(str(MODULES))
        atexit.register(importlib.import_module(name).finalize)
        atexit.register(gc.collect)
    return sys.modules[name]


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, timeout=600, **options)
    assert result.returncode == 0, (
        f"{command} gave {result.returncode}:\n{result.stdout}{result.stderr}"
    )
    return result


def run_python(code, *arguments):
    """Runs a script that can import the extension modules, and must end quietly."""
    result = run(sys.executable, "-c", code, *arguments, cwd=MODULES)
    assert result.stderr == ""
    return result.stdout


def address(array):
    if hasattr(array, "data_ptr"):
        return array.data_ptr()
    return array.ctypes.data if hasattr(array, "ctypes") else array.data.ptr
