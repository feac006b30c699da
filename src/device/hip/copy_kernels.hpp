// Strided copies and casts of HIP memory that no Kokkos works on.
#pragma once

#include <vector>

#include "device/drivers/gpu_driver.hpp"

namespace viewbridge::hip {

core::KernelSource copy_source();
core::KernelSource cast_source();

/// Both arrays have elements, of one type and shape.
void launch_copy(const core::Place& place, const vb_array& destination, const vb_array& source);
void launch_casts(const core::Place& place, const std::vector<vb_cast>& all);

}  // namespace viewbridge::hip
