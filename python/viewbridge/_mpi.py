"""The Python side of `viewbridge::to_mpi4py`."""

import importlib
import sys
from typing import Any


def communicator(handle: int, library_version: str) -> Any:
    """Wrap the Fortran handle of a communicator, if mpi4py runs on the host's own MPI library."""
    if "mpi4py.MPI" not in sys.modules:
        # mpi4py would make MPI_COMM_WORLD return its errors, which the host does not look for.
        importlib.import_module("mpi4py").rc.errors = "default"
    mpi = importlib.import_module("mpi4py.MPI")
    ours, theirs = (
        text.rstrip("\0").strip().partition("\n")[0]
        for text in (library_version, mpi.Get_library_version())
    )
    if ours != theirs:
        raise RuntimeError(
            f"to_mpi4py: expected mpi4py to use the host's {ours!r}, got {theirs!r}. Call "
            "to_mpi4py before anything imports mpi4py, or build mpi4py with the host's mpicc."
        )
    return mpi.Comm.f2py(handle)
