// What the launcher says about this process.
#pragma once

#include <cstdlib>
#include <initializer_list>
#include <string>
#include <viewbridge/process/launcher.hpp>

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

inline long mpi_rank() {
  const char* const rank = detail::launcher_rank();
  return rank != nullptr ? std::labs(std::strtol(rank, nullptr, 10)) : 0;
}

/// 0 where the launcher does not say.
inline long mpi_size() {
  const std::string size = variable("OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "MV2_COMM_WORLD_SIZE",
                                    "FLUX_JOB_SIZE", "SLURM_STEP_NUM_TASKS");
  return std::labs(std::strtol(size.c_str(), nullptr, 10));
}

}  // namespace viewbridge::tools
