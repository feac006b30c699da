// How much memory the process holds, for the tests that it stays flat.
#pragma once

#include <unistd.h>

#include <Kokkos_Core.hpp>
#include <cstddef>
#include <fstream>

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" [[gnu::weak]] std::size_t __sanitizer_get_current_allocated_bytes();

inline bool is_sanitized() { return __sanitizer_get_current_allocated_bytes != nullptr; }

inline double host_megabytes() {
  // A sanitizer holds freed blocks back, so there the resident size says little.
  if (is_sanitized()) return static_cast<double>(__sanitizer_get_current_allocated_bytes()) / 1e6;
  long size = 0;
  long resident = 0;
  std::ifstream("/proc/self/statm") >> size >> resident;
  return static_cast<double>(resident * sysconf(_SC_PAGESIZE)) / 1e6;
}

/// On the whole GPU, so nothing else may run there meanwhile.
inline double device_megabytes() {
  std::size_t unused = 0;
  std::size_t total = 0;
#ifdef KOKKOS_ENABLE_CUDA
  Kokkos::fence();
  cudaMemGetInfo(&unused, &total);
#endif
  return static_cast<double>(total - unused) / 1e6;
}
