#pragma once

#include "device/drivers/gpu_driver.hpp"

namespace viewbridge::python::sycl {

/// Runs the library's kernels where no Kokkos has SYCL. icpx makes SPIR-V of them for dpctl.
core::GpuDriver& driver();

}  // namespace viewbridge::python::sycl
