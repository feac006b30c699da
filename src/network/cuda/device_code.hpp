// A kernel and its constants on one CUDA device, whose context is current for all of this.
#pragma once

#include "array/bindings.hpp"
#include "device/cuda/nvrtc.hpp"
#include "network/gpu/kernel.hpp"

namespace viewbridge::network::cuda {

gpu::Machine machine_of(std::int32_t device);

viewbridge::cuda::Source source_of(std::string text);

class DeviceCode {
 public:
  DeviceCode(std::int32_t device, gpu::Kernel kernel);

  /// On the stream of the `StreamScope`.
  void launch(std::int32_t device, Indices& words, Index rows, int* fault);

 private:
  gpu::Kernel kernel_;  // without its source and constants
  core::cuda::Handle function_ = nullptr;
  /// A graph that has captured a launch keeps them too.
  core::Kept constants_;
};

}  // namespace viewbridge::network::cuda
