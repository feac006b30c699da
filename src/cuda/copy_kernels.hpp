// Strided copies and fills on the GPU. The device's context is current.
#pragma once

#include <cstdint>

#include "core/copy_plan.hpp"
#include "cuda/driver.hpp"

namespace viewbridge::cuda {

void launch_copy(std::int32_t device, core::CopyPlan plan, Handle stream = work_stream);

/// The plan's source is one element on the host, which travels with the launch.
void launch_fill(std::int32_t device, const core::CopyPlan& plan);

/// From float to double or back. The plan counts real numbers.
void launch_cast(std::int32_t device, const core::CopyPlan& plan, bool widens,
                 const core::CastOptions& options);

}  // namespace viewbridge::cuda
