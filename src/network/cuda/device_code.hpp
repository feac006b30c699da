// A kernel and its constants on one CUDA device, whose context is current for all of this.
#pragma once

#include "device/cuda/nvrtc.hpp"
#include "network/gpu/kernel.hpp"
#include "network/queue.hpp"

namespace viewbridge::network::cuda {

gpu::Machine machine_of(std::int32_t device);

viewbridge::cuda::Source source_of(std::string text);

class DeviceCode {
 public:
  DeviceCode(std::int32_t device, gpu::Kernel kernel);

  void launch(const Queue& queue, Indices& words, Index rows, int* fault);

 private:
  gpu::Kernel kernel_;  // without its source and constants
  core::cuda::Handle function_ = nullptr;
  void* constants_ = nullptr;
};

}  // namespace viewbridge::network::cuda
