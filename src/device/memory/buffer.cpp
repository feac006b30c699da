#include "device/memory/buffer.hpp"

#include "array/array.hpp"
#include "device/events.hpp"
#include "device/memory/allocation.hpp"

namespace viewbridge::core {
namespace {

Buffer snapshot(const vb_array& source, const vb_array& pattern, const Place& place) {
  Buffer buffer = take_buffer(pattern, place, "viewbridge::snapshot");
  const CopyEvent event(buffer.array, source);
  copy(buffer.array, source);
  return buffer;
}

}  // namespace

Buffer snapshot_on_host(const vb_array& source) {
  const Place place = host_can_read(source.space)
                          ? host_place
                          : choose_place(pinned_space_for(source.space), source.device);
  Buffer buffer = snapshot(source, packed(source, VB_LAYOUT_RIGHT), place);
  // No kernel touches it any more, so reading it must not wait for any.
  buffer.array.runtime = nullptr;
  buffer.array.space = VB_HOST_SPACE;
  buffer.array.device = 0;
  return buffer;
}

Allocation row_major_on_host(const vb_array& source) {
  Allocation dense = allocate(packed(source, VB_LAYOUT_RIGHT), host_place, "viewbridge::check");
  copy(dense.array, source);
  return dense;
}

Buffer snapshot_beside(const vb_array& source) {
  return snapshot(source, copy_pattern(source), place_of(source));
}

}  // namespace viewbridge::core
