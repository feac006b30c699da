#include "device/gpu_driver.hpp"

#include <map>
#include <tuple>

#include "array/blocking.hpp"
#include "array/errors.hpp"
#include "device/cuda/nvrtc.hpp"
#include "device/hip/driver.hpp"
#include "device/runtimes.hpp"
#include "device/sycl/driver.hpp"

namespace viewbridge::core {

GpuDriver* dpctl_driver = nullptr;

/// Two threads may both compile it.
void* GpuDriver::kernel_for(const Place& place, const KernelSource& source) {
  using Key = std::tuple<const GpuDriver*, std::int32_t, std::int64_t, std::string>;
  static auto& known = *new std::map<Key, void*>;
  Key key(this, place.device, source.shared_bytes, source.name + source.text);
  auto lock = lock_library();
  if (const auto found = known.find(key); found != known.end()) return found->second;
  lock.unlock();
  void* const kernel = compile(place, source);
  lock.lock();
  return known.emplace(std::move(key), kernel).first->second;
}

void GpuDriver::launch(const Place& place, void* kernel, const Grid& grid,
                       std::initializer_list<vb_text> parameters) {
  submit(place, {kernel, grid.blocks, grid.layers, grid.threads, grid.shared_bytes,
                 static_cast<std::uint32_t>(parameters.size()), parameters.begin()});
}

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

Place work_place_of(const vb_array& array) {
  const std::int32_t space = device_space_for(array.space);
  if (space == VB_CUDA_SPACE) return {nullptr, space, array.device};
  const bool has_own = has_gpu_space(array.runtime, space);
  return {has_own ? array.runtime : runtime_with(space), space, array.device};
}

}  // namespace viewbridge::core
