"""A communicator reaches a Python model from C and C++ hosts with neither Python nor Kokkos."""

from pathlib import Path

import pytest

from plain_hosts import C_FLAGS, MPI_ENVIRONMENT, MPIEXEC
from project import HAS_MPI, NO_MPI, run

PROGRAMS = {
    "host.c": """
#include <viewbridge/communicator.h>
#include <viewbridge/core.h>
int main(void) {
  MPI_Init(NULL, NULL);
  struct vb_communicator world = vb_comm(MPI_COMM_WORLD);
  const struct vb_argument arguments[] = {{VB_COMMUNICATOR_ARGUMENT, &world}, VB_INTEGER(2)};
  struct vb_model* model;
  if (vb_model_open("mpi_model:count_ranks", &model) || vb_model_run(model, arguments, 2, NULL))
    return 1;
  return MPI_Finalize();
}""",
    "host.cpp": """
#include <viewbridge/communicator.h>
#include <viewbridge/core.hpp>
int main() {
  MPI_Init(nullptr, nullptr);
  viewbridge::Model("mpi_model:count_ranks")(vb_comm(MPI_COMM_WORLD), 2);
  return MPI_Finalize();
}""",
}


@pytest.mark.skipif(not (HAS_MPI and MPIEXEC), reason=NO_MPI)
@pytest.mark.parametrize(("name", "wrapper"), [("host.c", "mpicc"), ("host.cpp", "mpicxx")])
def test_a_communicator_reaches_python(name, wrapper, tmp_path):
    (tmp_path / name).write_text(PROGRAMS[name])
    run(MPIEXEC.with_name(wrapper), name, *C_FLAGS, cwd=tmp_path)
    environment = MPI_ENVIRONMENT | {"PYTHONPATH": str(Path(__file__).parent)}
    assert run(MPIEXEC, "-n", "2", tmp_path / "a.out", env=environment).stdout == "2 ranks\n" * 2
