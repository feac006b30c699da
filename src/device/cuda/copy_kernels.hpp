// Strided copies and fills on the GPU. The device's context is current, and those that name no
// stream go on the scope's.
#pragma once

#include <cstdint>

#include "array/copy_plan.hpp"
#include "device/cuda/driver.hpp"

namespace viewbridge::cuda {

void launch_copy(std::int32_t device, core::CopyPlan plan, Handle stream);

/// The plan's source is one element on the host, which travels with the launch.
void launch_fill(std::int32_t device, const core::CopyPlan& plan);

/// Adds a hash of each word of the plan's source, and of its place, to the 64 bits at `sum`.
void launch_checksum(std::int32_t device, const core::CopyPlan& plan, void* sum);

}  // namespace viewbridge::cuda
