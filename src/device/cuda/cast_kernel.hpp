// Casts on the GPU for a host that has no Kokkos. The device's context is current.
#pragma once

#include <viewbridge/abi.h>

#include <cstdint>
#include <vector>

namespace viewbridge::cuda {

/// On the scope's stream.
void launch_casts(std::int32_t device, const std::vector<vb_cast>& all);

}  // namespace viewbridge::cuda
