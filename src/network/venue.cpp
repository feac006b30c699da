#include "network/venue.hpp"

#include <algorithm>

#include "device/cuda/nvrtc.hpp"
#include "device/stream_scope.hpp"

namespace viewbridge::network {

void Venue::add_ordered(const vb_array& array) {
  const auto is_alike = [&](const vb_array* other) {
    return other->runtime == array.runtime && other->space == array.space &&
           other->device == array.device && (other->rank == 0) == (array.rank == 0);
  };
  if (std::any_of(arrays_.begin(), arrays_.end(), is_alike)) return;
  arrays_.push_back(&array);
  const bool has_device_array = on_gpu_ != nullptr && on_gpu_->space == VB_CUDA_SPACE;
  if (array.space == VB_CUDA_SPACE ? !has_device_array
                                   : array.space == VB_CUDA_UVM_SPACE && on_gpu_ == nullptr) {
    on_gpu_ = &array;
  }
}

std::int32_t Venue::device() const {
  if (on_gpu_ == nullptr) return VB_ANY;
  const bool wants_host = instance_ != nullptr && instance_->device == VB_ANY;
  if (on_gpu_->space == VB_CUDA_UVM_SPACE && (wants_host || !viewbridge::cuda::has_compiler())) {
    return VB_ANY;
  }
  const core::Stream* const stream = core::StreamScope::current();
  return stream != nullptr ? stream->device() : on_gpu_->device;
}

void Venue::before_run() {
  const std::int32_t gpu = device();
  for (const vb_array* array : arrays_) {
    // The host reads a single number itself, and a copy to the GPU does its own ordering.
    const bool is_number = array->rank == 0 && core::host_can_read(array->space);
    const bool is_copied = array->space == VB_HOST_SPACE || array->space == VB_CUDA_SPACE;
    const bool is_elsewhere = !is_copied && array->device != gpu;
    if (gpu == VB_ANY || is_number || is_elsewhere) order_.add(*array, core::Side::host);
    waits_ = waits_ || is_elsewhere;
  }
  order_.before_call();
  if (gpu == VB_ANY) return;
  // The host may go straight on to read managed memory, unless it has named a stream.
  const bool has_stream = core::StreamScope::current() != nullptr;
  waits_ = waits_ || (!has_stream && (instance_ != nullptr || on_gpu_->space != VB_CUDA_SPACE));
  core::order_after_queued({on_gpu_->runtime, VB_CUDA_SPACE, gpu}, core::Side::device);
}

bool Venue::after_run() const {
  const std::int32_t gpu = device();
  if (gpu == VB_ANY) return false;
  core::order_after_queued({on_gpu_->runtime, VB_CUDA_SPACE, gpu},
                           waits_ ? core::Side::host : core::Side::device);
  return waits_;
}

}  // namespace viewbridge::network
