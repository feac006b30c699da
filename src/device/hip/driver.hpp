#pragma once

#include "device/drivers/gpu_driver.hpp"

namespace viewbridge::hip {

/// Null unless this process has loaded AMD's runtime.
core::GpuDriver* find_driver();

/// A code object for a target such as "gfx90a", from the cache on disk if it is there. It needs the
/// runtime to be loaded, but no GPU.
std::string machine_code(const core::KernelSource& source, const std::string& architecture);

}  // namespace viewbridge::hip
