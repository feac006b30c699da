// The one place that knows each vendor's driver. Everything else sees only gpu_driver.hpp.
#include <string>

#include "array/errors.hpp"
#include "device/cuda/nvrtc.hpp"
#include "device/drivers/gpu_driver.hpp"
#include "device/hip/driver.hpp"
#include "device/sycl/driver.hpp"

namespace viewbridge::core {

GpuDriver* dpctl_driver = nullptr;

GpuDriver* driver_for(Vendor vendor) {
  if (vendor == Vendor::hip) return hip::find_driver();
  if (vendor != Vendor::sycl) return nullptr;
  GpuDriver* const hosts = sycl::find_hosts_driver();
  return hosts != nullptr ? hosts : dpctl_driver;
}

GpuDriver& compiling_driver_for(const Place& place) {
  const SpaceInfo& space = space_info(place.space);
  if (can_compile_for(space.vendor)) return *driver_for(space.vendor);
  throw Refusal(std::string("this work in ") + space.name + " needs " +
                (space.vendor == Vendor::hip
                     ? "ROCm 6 or later, with libhiprtc beside libamdhip64. Load that ROCm"
                     : "oneAPI 2025.3 or later. Build the host's Kokkos with its icpx or, with no "
                       "Kokkos, put icpx on PATH") +
                ", or use memory that the host can read.");
}

bool can_compile_for(Vendor vendor) {
  if (vendor == Vendor::cuda) return viewbridge::cuda::has_compiler();
  GpuDriver* const driver = driver_for(vendor);
  return driver != nullptr && driver->has_compiler();
}

}  // namespace viewbridge::core
