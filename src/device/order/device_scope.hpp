#pragma once

#include <viewbridge/abi.h>

#include <optional>

#include "device/drivers/cuda_driver.hpp"
#include "device/drivers/cuda_library.hpp"
#include "device/hip/runtime.hpp"
#include "device/runtimes.hpp"

namespace viewbridge::core {

/// Makes a call's GPU the current one, on which PyTorch and CuPy allocate. Kokkos does that only
/// for the thread that initialized it, and a rank's GPU is seldom the first.
class DeviceScope {
 public:
  explicit DeviceScope(const vb_call& call) {
    if (call.runtime != nullptr && call.runtime->gpu_spaces != 0) enter(call);
  }
  /// For launches of the library's own. Only CUDA needs it.
  explicit DeviceScope(const Place& place) {
    if (vendor_of(place.space) == Vendor::cuda) cuda_.emplace(cuda::context_of(place.device));
  }

 private:
  void enter(const vb_call& call) {
    const bool is_cuda = has_gpu_space(call.runtime, VB_CUDA_SPACE) && !cuda::has_one_device();
    const bool is_hip = has_gpu_space(call.runtime, VB_HIP_SPACE) && hip::find_runtime() != nullptr;
    if ((!is_cuda && !is_hip) || !is_live(call.runtime)) return;
    const bool is_named = call.instance != nullptr && call.instance->device != VB_ANY;
    const std::int32_t device = is_named ? call.instance->device : call.runtime->device();
    if (is_cuda) cuda_.emplace(cuda::context_of(device));
    if (is_hip) hip_.emplace(device);
  }

  std::optional<cuda::InContext> cuda_;
  std::optional<hip::OnDevice> hip_;
};

}  // namespace viewbridge::core
