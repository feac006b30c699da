// A kernel and its constants on one device. On CUDA, its context is current for all of this.
#pragma once

#include "array/bindings.hpp"
#include "device/cuda/nvrtc.hpp"
#include "device/drivers/gpu_driver.hpp"
#include "network/gpu/kernel.hpp"

namespace viewbridge::network::launch {

gpu::Machine machine_of(const core::Place& place);

viewbridge::cuda::Source source_of(std::string text);
/// For HIP and SYCL.
core::KernelSource portable_source_of(std::string text, Index shared_bytes);

class DeviceCode {
 public:
  DeviceCode(const core::Place& place, gpu::Kernel kernel);

  /// On the stream of the `StreamScope`.
  void launch(const core::Place& place, Indices& words, Index rows, int* fault);

 private:
  gpu::Kernel kernel_;                 // without its source and constants
  core::GpuDriver* driver_ = nullptr;  // null on CUDA
  core::cuda::Handle function_ = nullptr;
  Index most_parameter_bytes_ = INT32_MAX;
  /// A graph that has captured a launch keeps them too.
  core::Kept constants_;
};

}  // namespace viewbridge::network::launch
