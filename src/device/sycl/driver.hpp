#pragma once

#include "device/drivers/gpu_driver.hpp"

namespace viewbridge::sycl {

/// Those of an initialized Kokkos with SYCL, or null.
const vb_sycl* hosts_calls();

/// Works through those, and is null without them.
core::GpuDriver* find_hosts_driver();

}  // namespace viewbridge::sycl
