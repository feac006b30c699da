// Runs the casts of a call on the host's Kokkos.
#pragma once

#include <viewbridge/abi.h>

#include <Kokkos_Core.hpp>
#include <cstddef>
#include <viewbridge/core/strided_casts.hpp>
#include <viewbridge/kokkos/launch.hpp>

namespace viewbridge::detail {

template <class ExecutionSpace>
void launch_casts(const vb_cast* all, std::size_t count, const vb_instance* instance = nullptr) {
  for (std::size_t next = 0; next < count;) {
#ifdef KOKKOS_ENABLE_SYCL
    StridedCasts<16> casts;  // a device may take only 2 kB of arguments
#else
    MostCasts casts;
#endif
    while (next < count && casts.add(all[next])) ++next;
    launch<ExecutionSpace>("viewbridge::cast", instance, casts.count, casts);
  }
}

}  // namespace viewbridge::detail
