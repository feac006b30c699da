#include "array/subview.hpp"

#include <algorithm>

#include "array/array.hpp"
#include "array/errors.hpp"

namespace viewbridge::core {

void SubviewBuilder::append(std::int64_t extent, std::int64_t stride) {
  require_supported_rank(part_.rank + 1);
  part_.extents[part_.rank] = extent;
  part_.strides[part_.rank++] = stride;
}

void SubviewBuilder::take(std::int64_t index) {
  // Only the offset in an empty array can wrap around, and that is never used.
  (void)__builtin_add_overflow(offset_, index * whole_.strides[axis_++], &offset_);
}

void SubviewBuilder::slice(std::int64_t start, std::int64_t count, std::int64_t step) {
  // A step that is never taken could overflow, and a negative one would put off PyTorch and Kokkos.
  append(count, count > 1 ? whole_.strides[axis_] * step : std::abs(whole_.strides[axis_]));
  take(count > 0 ? start : 0);
}

void SubviewBuilder::keep(int axes) {
  for (; axes > 0; --axes) slice(0, extent(), 1);
}

void SubviewBuilder::insert_axis() { append(1, 0); }

vb_array SubviewBuilder::finish() {
  keep(whole_.rank - axis_);
  if (element_count(part_) != 0) {
    part_.data = static_cast<char*>(whole_.data) + (offset_ * whole_.dtype.itemsize);
  }
  classify_layout(part_);
  return part_;
}

vb_array slice_of(vb_array array, int axis, std::int64_t first, std::int64_t count) {
  array.data = displaced(array.data, first * array.strides[axis] * array.dtype.itemsize);
  array.extents[axis] = count;
  classify_layout(array);
  return array;
}

vb_array repeated(const void* element, const vb_array& array) {
  return describe_foreign(const_cast<void*>(element), array.dtype, array.rank, array.extents,
                          Axes{}.data());
}

vb_array transposed(const vb_array& array) {
  vb_array result = array;
  std::reverse(result.extents, result.extents + result.rank);
  std::reverse(result.strides, result.strides + result.rank);
  if (array.rank > 1 && array.layout != VB_LAYOUT_STRIDE) {
    result.layout = array.layout == VB_LAYOUT_LEFT ? VB_LAYOUT_RIGHT : VB_LAYOUT_LEFT;
  }
  return result;
}

vb_array broadcast(const vb_array& source, const vb_array& destination) {
  vb_array result = source;
  result.rank = destination.rank;
  std::copy_n(destination.extents, destination.rank, result.extents);
  std::fill_n(result.strides, destination.rank, 0);
  for (int axis = 0; axis < source.rank; ++axis) {
    if (source.extents[axis] == 1) continue;
    const int target = axis + destination.rank - source.rank;
    if (target < 0 || source.extents[axis] != destination.extents[target]) {
      throw Refusal("expected values that broadcast to shape " +
                    tuple_text(destination.extents, destination.rank) + ", got shape " +
                    tuple_text(source.extents, source.rank) + ". Reshape them.");
    }
    result.strides[target] = source.strides[axis];
  }
  return result;
}

}  // namespace viewbridge::core
