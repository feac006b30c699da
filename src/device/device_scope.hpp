#pragma once

#include <viewbridge/abi.h>

#include <optional>

#include "device/cuda_driver.hpp"
#include "device/cuda_library.hpp"
#include "device/runtimes.hpp"

namespace viewbridge::core {

/// Makes a call's GPU the current one, on which PyTorch and CuPy allocate. Kokkos does that only
/// for the thread that initialized it, and a rank's GPU is seldom the first.
class DeviceScope {
 public:
  explicit DeviceScope(const vb_call& call) {
    if (!has_gpu_space(call.runtime, VB_CUDA_SPACE) || cuda::has_one_device()) return;
    if (!is_live(call.runtime)) return;
    const bool is_named = call.instance != nullptr && call.instance->device != VB_ANY;
    scope_.emplace(cuda::context_of(is_named ? call.instance->device : call.runtime->device()));
  }

 private:
  std::optional<cuda::InContext> scope_;
};

}  // namespace viewbridge::core
