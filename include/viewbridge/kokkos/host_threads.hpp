// The threads of the host execution space, on which an exported model runs.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>

#if defined(KOKKOS_ENABLE_OPENMP) && defined(_OPENMP)
#include <omp.h>
#endif

namespace viewbridge::detail {

#if defined(KOKKOS_ENABLE_OPENMP) && defined(_OPENMP)

/// Inside the host's own parallel region, each thread works alone.
inline std::int32_t count_host_threads() {
  return omp_in_parallel() != 0 ? 1 : omp_get_max_threads();
}

/// Kokkos's own loops may be launched only from some threads. These are the same workers. The team
/// keeps its size, since GNU's runtime would end those that it leaves out.
inline void run_host_tasks(void* /*unused*/, int tasks, void (*task)(void*, int), void* argument) {
#pragma omp parallel for schedule(static, 1)
  for (int index = 0; index < tasks; ++index) task(argument, index);
}

#else

inline std::int32_t count_host_threads() { return 1; }

inline void run_host_tasks(void* /*unused*/, int tasks, void (*task)(void*, int), void* argument) {
  for (int index = 0; index < tasks; ++index) task(argument, index);
}

#endif

}  // namespace viewbridge::detail
