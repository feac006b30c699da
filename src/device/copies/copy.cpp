#include "device/copies/copy.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <utility>

#include "array/array.hpp"
#include "array/copy_plan.hpp"
#include "array/host_copy.hpp"
#include "array/ownership.hpp"
#include "array/subview.hpp"
#include "device/memory/buffer_pool.hpp"
#include "device/order/ordering.hpp"
#include "device/order/retired_memory.hpp"
#include "device/order/stream_scope.hpp"

namespace viewbridge::core {
namespace {

constexpr const char* staging_label = "viewbridge::staging";

/// Up to here, moving bytes costs less than allocating on a GPU.
constexpr std::size_t small_bytes = std::size_t{1} << 18U;

/// Leaves out the elements that a stride of 0 repeats.
vb_array without_repeats(vb_array array) {
  for (int axis = 0; axis < array.rank; ++axis) {
    if (array.strides[axis] == 0) array.extents[axis] = 1;
  }
  return array;
}

/// On a stream it comes from the pool, since freeing would wait for the whole device.
Allocation room_for(const vb_array& pattern, const Place& place, const std::string& label,
                    const char* pools_label) {
  if (place.space == VB_HOST_SPACE || stream_at(place) == nullptr) {
    return allocate(pattern, place, label);
  }
  Buffer buffer = take_buffer(pattern, place, pools_label);
  disown(buffer.array);
  buffer.array.data =
      displaced(buffer.array.data, static_cast<char*>(pattern.data) - byte_range(pattern).begin);
  return {buffer.array, {buffer.array.data, [kept = buffer.keeper](void* /*data*/) {}}};
}

/// A copy of `source` at `place`, with no gaps. Repeated elements are stored once.
Allocation stage(const vb_array& source, const Place& place) {
  const vb_array distinct = without_repeats(source);
  Allocation staged = room_for(compacted(distinct), place, staging_label, staging_label);
  copy(staged.array, distinct);
  for (int axis = 0; axis < source.rank; ++axis) {
    staged.array.extents[axis] = source.extents[axis];
    if (source.strides[axis] == 0) staged.array.strides[axis] = 0;
  }
  return staged;
}

bool on_same_device(const vb_array& a, const vb_array& b) {
  return space_info(a.space).vendor == space_info(b.space).vendor && a.device == b.device;
}

/// Runs `work`, which touches `local` on its device and `other` anywhere, in order with the rest.
template <class Work>
void run_on_device(const vb_array& local, const vb_array& other, const Work& work) {
  const bool is_queued = on_same_device(local, other) && !host_can_read(other.space);
  if (!is_queued) require_no_capture(place_of(local));
  if (!on_same_device(local, other)) order_after_queued(place_of(other), Side::host);
  order_after_queued(place_of(local), Side::device);
  work(backend_for(place_of(local)));
  order_after_queued(place_of(local), is_queued ? Side::device : Side::host);
}

void download(const vb_array& destination, const vb_array& source) {
  const std::size_t needed = bytes_in(without_repeats(source));
  const ByteRange range = byte_range(source);
  if (range.size > std::max(2 * needed, small_bytes) &&
      backend_for(place_of(source)).has_kernels()) {
    copy(destination, stage(source, place_of(source)).array);
    return;
  }
  const Allocation staged = allocate(source, host_place, staging_label);
  copy(as_bytes(staged.array, byte_range(staged.array)), as_bytes(source, range));
  copy(destination, staged.array);
}

void upload(const vb_array& destination, const vb_array& source) {
  const bool source_is_compact = is_compact(without_repeats(source));
  if (is_compact(destination) && (!source_is_compact || bytes_in(destination) <= small_bytes ||
                                  !backend_for(place_of(destination)).has_kernels())) {
    const Allocation arranged = allocate(destination, host_place, staging_label);
    copy(arranged.array, source);
    copy(destination, arranged.array);
  } else {
    copy(destination, stage(source, source_is_compact ? place_of(destination) : host_place).array);
  }
}

/// At least one of the arrays belongs to a device.
void copy_with_device(const vb_array& destination, const vb_array& source) {
  const bool is_download = host_can_read(destination.space) && !host_can_read(source.space);
  const vb_array& local = is_download ? source : destination;
  const vb_array& other = is_download ? destination : source;
  const Place place = place_of(local);
  const bool are_peers = local.space == VB_CUDA_SPACE && other.space == VB_CUDA_SPACE;
  const CopyPlan plan = plan_copy(destination, source);
  if (plan.depth == 0 &&
      (host_can_read(other.space) || on_same_device(local, other) || are_peers)) {
    run_on_device(local, other, [&](Backend& backend) {
      backend.copy_bytes(place, plan.to, plan.from, plan.run);
    });
  } else if (on_same_device(local, other)) {
    run_on_device(local, other,
                  [&](Backend& backend) { backend.copy_elements(place, destination, source); });
  } else if (host_can_read(source.space)) {
    upload(destination, source);
  } else {
    download(destination, source);
  }
}

bool try_fill_on_device(const vb_array& destination, const void* element) {
  bool filled = false;
  run_on_device(destination, destination,
                [&](Backend& backend) { filled = backend.try_fill(destination, element); });
  return filled;
}

}  // namespace

void copy(const vb_array& destination, const vb_array& source) {
  if (element_count(destination) == 0 || same_elements(destination, source)) return;
  // Touching managed memory on the host would move its pages there.
  const bool both_managed = destination.space == VB_CUDA_UVM_SPACE &&
                            source.space == VB_CUDA_UVM_SPACE &&
                            on_same_device(destination, source) && bytes_in(source) > small_bytes;
  const bool on_host =
      host_can_read(destination.space) && host_can_read(source.space) && !both_managed;
  if (may_overlap(destination, source)) {
    copy(destination, stage(source, on_host ? host_place : place_of(source)).array);
  } else if (on_host) {
    order_after_queued(place_of(source), Side::host);
    order_after_queued(place_of(destination), Side::host);
    copy_on_host(destination, source);
  } else {
    copy_with_device(destination, source);
  }
}

void fill(const vb_array& destination, const void* element) {
  const std::int64_t count = element_count(destination);
  if (count > 1 && belongs_to_device(destination.space) &&
      (!host_can_read(destination.space) || bytes_in(destination) > small_bytes) &&
      try_fill_on_device(destination, element)) {
    return;
  }
  copy(destination, repeated(element, destination));
}

Allocation allocate_for_user(const vb_array& pattern, const Place& place, const std::string& label,
                             Contents contents) {
  const bool may_pool =
      vendor_of(place.space) == Vendor::cuda && bytes_in(pattern) <= most_retired_bytes;
  Allocation allocation = reclaiming([&] {
    return may_pool ? room_for(pattern, place, label, "")
                    : allocate(pattern, place, label, contents);
  });
  const std::array<char, 16> zero{};
  if (contents == Contents::zeros && place.space != VB_HOST_SPACE) {
    fill(allocation.array, zero.data());
  }
  return allocation;
}

}  // namespace viewbridge::core
