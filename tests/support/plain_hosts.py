"""Builds and runs hosts that have no Kokkos: in C, in Fortran, and on several ranks."""

import os
import shutil
from pathlib import Path

import viewbridge as vb
from project import run

PACKAGE = Path(vb._core.__file__).parent
C_FLAGS = [f"-I{PACKAGE}/include", f"-L{PACKAGE}", f"-Wl,-rpath,{PACKAGE}", "-lviewbridge", "-ldl"]
# Beside the compiler wrapper, since another mpiexec may come first in PATH.
MPIEXEC = (wrapper := shutil.which("mpifort")) and Path(wrapper).with_name("mpiexec")
MPI_ENVIRONMENT = os.environ | {
    "OMP_NUM_THREADS": "1",
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
}


def build_fortran(project, folder, compiler="gfortran"):
    settings = [f"-Dviewbridge_DIR={PACKAGE}/cmake", f"-DCMAKE_Fortran_COMPILER={compiler}"]
    run("cmake", "-S", project, "-B", folder, *settings)
    run("cmake", "--build", folder)
    return folder
