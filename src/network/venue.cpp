#include "network/venue.hpp"

#include <algorithm>

#include "device/drivers/gpu_driver.hpp"
#include "device/order/stream_scope.hpp"

namespace viewbridge::network {

void Venue::add_ordered(const vb_array& array) {
  const auto is_alike = [&](const vb_array* other) {
    return other->runtime == array.runtime && other->space == array.space &&
           other->device == array.device && (other->rank == 0) == (array.rank == 0);
  };
  if (std::any_of(arrays_.begin(), arrays_.end(), is_alike)) return;
  arrays_.push_back(&array);
  if (!core::belongs_to_device(array.space)) return;
  if (on_gpu_ == nullptr ||
      (core::host_can_read(on_gpu_->space) && !core::host_can_read(array.space))) {
    on_gpu_ = &array;
  }
}

core::Place Venue::place() const {
  if (on_gpu_ == nullptr) return on_cpu;
  const core::Vendor vendor = core::vendor_of(on_gpu_->space);
  const bool wants_host = instance_ != nullptr && instance_->device == VB_ANY;
  if (core::host_can_read(on_gpu_->space) && (wants_host || !core::can_compile_for(vendor))) {
    return on_cpu;
  }
  core::Place gpu = core::work_place_of(*on_gpu_);
  const core::Stream* const stream = core::StreamScope::current();
  if (stream != nullptr && stream->vendor() == vendor) gpu.device = stream->device();
  return gpu;
}

void Venue::order_gpu(core::Place gpu, core::Side side) const {
  if (gpu.runtime == nullptr) gpu.runtime = on_gpu_->runtime;
  core::order_after_queued(gpu, side);
}

void Venue::before_run() {
  const core::Place gpu = place();
  for (const vb_array* array : arrays_) {
    // The host reads a single number itself, and a copy to the GPU does its own ordering.
    const bool is_number = array->rank == 0 && core::host_can_read(array->space);
    const bool is_copied = array->space == VB_HOST_SPACE || !core::host_can_read(array->space);
    const bool is_elsewhere = !is_copied && (!is_gpu(gpu) || array->device != gpu.device);
    if (!is_gpu(gpu) || is_number || is_elsewhere) order_.add(*array, core::Side::host);
    waits_ = waits_ || is_elsewhere;
    note_use(array->space);
  }
  order_.before_call();
  if (!is_gpu(gpu)) return;
  // Only CUDA orders a whole device without a wait.
  const bool has_stream = core::StreamScope::current() != nullptr;
  waits_ = waits_ || (!has_stream && (instance_ != nullptr || on_gpu_->space != VB_CUDA_SPACE));
  order_gpu(gpu, core::Side::device);
}

void Venue::note_use(std::int32_t space) {
  const bool is_shared = core::host_can_read(space) && core::device_can_read(space);
  waits_ = waits_ || (is_shared && core::StreamScope::current() == nullptr);
}

bool Venue::after_run() const {
  const core::Place gpu = place();
  if (!is_gpu(gpu)) return false;
  order_gpu(gpu, waits_ ? core::Side::host : core::Side::device);
  return waits_;
}

}  // namespace viewbridge::network
