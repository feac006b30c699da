// Makes a SYCL program of a kernel that is written for CUDA and HIP.
#pragma once

#include <string>

#include "device/drivers/gpu_driver.hpp"

namespace viewbridge::sycl {

/// A free-function kernel over an `nd_range<2>`, whose second dimension counts the grid's layers. A
/// group is one wide there, which keeps Intel's driver for CPUs from putting threads side by side
/// in vectors: that has given wrong rows. A GPU numbers the threads alike either way.
inline constexpr const char* entry_name = "viewbridge_entry";

std::string translate(const core::KernelSource& source);

}  // namespace viewbridge::sycl
