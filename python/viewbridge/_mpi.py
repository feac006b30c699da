"""Gives a host's MPI communicator to mpi4py."""

import ctypes
import functools
import importlib
import importlib.util
import sys
from typing import Any

_LONGEST_VERSION = 8192  # MPICH's MPI_MAX_LIBRARY_VERSION_STRING, which is also the standard ABI's


def keep_error_handlers() -> None:
    """mpi4py would make MPI_COMM_WORLD return its errors, which the host does not look for."""
    if "mpi4py.MPI" not in sys.modules and importlib.util.find_spec("mpi4py"):
        importlib.import_module("mpi4py").rc.errors = "default"


def communicator(handle: int, library_version: str, operation: str = "to_mpi4py") -> Any:
    """Wrap the Fortran handle of a communicator, if mpi4py runs on the host's own MPI library."""
    return _mpi_on(library_version, operation).Comm.f2py(handle)


def hosts_communicator(handle: int) -> Any:
    """The same, for the MPI library whose symbols are global."""
    library, version = _global_library()
    has_started, has_ended = ctypes.c_int(), ctypes.c_int()
    library.PMPI_Initialized(ctypes.byref(has_started))
    library.PMPI_Finalized(ctypes.byref(has_ended))
    if not has_started or has_ended:
        raise RuntimeError(
            "vb_comm: MPI is not running. Pass a communicator between MPI_Init and MPI_Finalize."
        )
    return communicator(handle, version, "vb_comm")


@functools.cache
def _global_library() -> tuple[ctypes.CDLL, str]:
    library = ctypes.CDLL(None)
    if not hasattr(library, "PMPI_Get_library_version"):
        raise RuntimeError(
            "vb_comm: expected a shared MPI library, which mpi4py can use too, and found none. "
            "Link the program with one."
        )
    text = ctypes.create_string_buffer(_LONGEST_VERSION)
    library.PMPI_Get_library_version(text, ctypes.byref(ctypes.c_int()))
    return library, text.value.decode(errors="replace")


@functools.cache
def _mpi_on(library_version: str, operation: str) -> Any:
    keep_error_handlers()
    mpi = importlib.import_module("mpi4py.MPI")
    ours, theirs = (
        text.rstrip("\0").strip().partition("\n")[0]
        for text in (library_version, mpi.Get_library_version())
    )
    if ours != theirs:
        raise RuntimeError(
            f"{operation}: expected mpi4py to use the host's {ours!r}, got {theirs!r}. Pass a "
            "communicator before anything imports mpi4py, or build mpi4py with the host's mpicc."
        )
    return mpi
