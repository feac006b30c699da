// What the launcher says about this process.
#pragma once

#include <cstdlib>
#include <initializer_list>
#include <string>

namespace viewbridge::tools {

/// The first of these variables that is set and not empty, or nothing.
template <class... Names>
std::string variable(Names... names) {
  for (const char* name : {names...}) {
    const char* value = std::getenv(name);
    if (value != nullptr && *value != '\0') return value;
  }
  return {};
}

// MPI itself may not be initialized yet. Slurm comes last, since mpirun may run inside one task.
inline long mpi_rank() {
  const std::string rank = variable("OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "PALS_RANKID",
                                    "MV2_COMM_WORLD_RANK", "FLUX_TASK_RANK", "SLURM_PROCID");
  return std::labs(std::strtol(rank.c_str(), nullptr, 10));
}

/// 0 where the launcher does not say.
inline long mpi_size() {
  const std::string size = variable("OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "MV2_COMM_WORLD_SIZE",
                                    "FLUX_JOB_SIZE", "SLURM_STEP_NUM_TASKS");
  return std::labs(std::strtol(size.c_str(), nullptr, 10));
}

}  // namespace viewbridge::tools
