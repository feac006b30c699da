#pragma once

#include <cstdlib>
#include <initializer_list>

namespace viewbridge::detail {

/// This process's MPI rank as its launcher gives it, or null. It needs no MPI library, and works
/// before MPI_Init. Slurm comes last, since mpirun may run inside one task.
inline const char* launcher_rank() {
  for (const char* name : {"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "PALS_RANKID",
                           "MV2_COMM_WORLD_RANK", "FLUX_TASK_RANK", "SLURM_PROCID"}) {
    const char* value = std::getenv(name);
    if (value != nullptr && *value != '\0') return value;
  }
  return nullptr;
}

}  // namespace viewbridge::detail
