"""Loads Intel's MKL so that nothing else in the process sees it.

MKL's own dispatcher, libmkl_rt, makes its parts global. Every library that is loaded later would
then get MKL's BLAS, FFTW and OpenMP in place of its own, and PyTorch a mixture of two MKLs.
"""

import ctypes
import importlib.metadata
import os
import re
import sys
import tempfile
from pathlib import Path

from viewbridge._elf import library_that_needs


def loaded_file(pattern: str) -> Path | None:
    maps = os.fsdecode(Path("/proc/self/maps").read_bytes())
    found = re.search(rf" (/.*/{pattern}\.so[.\d]*)$", maps, re.MULTILINE)
    return Path(found[1]) if found else None


def is_in_process() -> bool:
    """PyTorch's counts only where a host links PyTorch, and so makes its names global."""
    return bool(loaded_file(r"libmkl_\w+")) or hasattr(ctypes.CDLL(None), "mkl_serv_malloc")


def has_threads(library: ctypes.CDLL) -> bool:
    """Whether it is an MKL with threads. They leave locks behind that would hang a fork's child."""
    return hasattr(library, "MKL_Get_Version") and bool(loaded_file(r"libmkl_\w+_thread"))


def installed_folder() -> Path:
    """That of MKL's wheel, or else where conda would put it."""
    for wheel in importlib.metadata.distributions(name="mkl"):
        for file in wheel.files or []:
            if file.name.startswith("libmkl_core.so"):
                return Path(str(file.locate())).resolve().parent
    return Path(sys.prefix, "lib")


def _thread_count() -> int:
    cores = len(os.sched_getaffinity(0))
    for variable in ("MKL_NUM_THREADS", "OMP_NUM_THREADS"):
        if limit := re.match(r"\s*([1-9]\d*)", os.environ.get(variable, "")):
            return min(int(limit[1]), cores)
    return cores


def _open_together(files: list[Path], folder: Path) -> ctypes.CDLL:
    """MKL's parts use each other without saying so. They can only be loaded globally, or together
    as what one library needs, and their paths are not known until now."""
    names = [*map(os.fsencode, files), b"libm.so.6"]
    with tempfile.NamedTemporaryFile(prefix="viewbridge-mkl-", suffix=".so", buffering=0) as group:
        group.write(library_that_needs(names, os.fsencode(folder)))
        return ctypes.CDLL(group.name)


def _limit_threads(library: ctypes.CDLL, count: int) -> None:
    """TBB reads no variable. This makes a tbb::global_control for max_allowed_parallelism."""
    control = (ctypes.c_size_t * 3)(count, 0, 0)
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(control))  # TBB keeps its address
    library["_ZN3tbb6detail2r16createERNS0_2d114global_controlE"](control)


def share() -> tuple[str, ctypes.CDLL]:
    """The MKL that the process has already, with the threads that its owner chose."""
    if own := loaded_file("libmkl_(?:intel|gf)_lp64"):
        return f"the process's own MKL, in {own.parent}", ctypes.CDLL(str(own))
    raise OSError("the process has an MKL without LAPACK's 32-bit interface, and two would mix")


def load(folder: Path) -> tuple[str, ctypes.CDLL]:
    """Give a description and the library, or raise OSError."""
    core = max(folder.glob("libmkl_core.so.*"), default=None)
    if core is None:
        raise OSError("MKL is not installed. Run pip install 'viewbridge[mkl]'")
    # TBB's threads, since OpenMP's would resize the host's team, and hang it after a fork.
    threads = _thread_count()
    parts = ["intel_lp64", "tbb_thread" if threads > 1 else "sequential", "core"]
    library = _open_together([folder / core.name.replace("core", part) for part in parts], folder)
    if 1 < threads < len(os.sched_getaffinity(0)):
        _limit_threads(library, threads)
    return f"MKL in {folder}, on {threads} thread{'s' * (threads > 1)}", library
