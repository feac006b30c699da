#include "array/array.hpp"

#include <algorithm>
#include <cstdlib>
#include <limits>

#include "array/errors.hpp"

namespace viewbridge::core {
namespace {

/// The axis that is `step` places from the fastest one.
int axis_at(const vb_array& array, std::int32_t layout, int step) {
  return layout == VB_LAYOUT_LEFT ? step : array.rank - 1 - step;
}

void set_dense_strides(vb_array& array, std::int32_t layout) {
  array.layout = layout;
  std::int64_t stride = 1;
  for (int step = 0; step < array.rank; ++step) {
    const int axis = axis_at(array, layout, step);
    array.strides[axis] = stride;
    stride *= std::max<std::int64_t>(array.extents[axis], 1);
  }
}

void require_countable(const vb_array& array) {
  std::int64_t bytes = array.dtype.itemsize;
  for (int axis = 0; axis < array.rank; ++axis) {
    const std::int64_t extent = array.extents[axis];
    if (extent < 0 || __builtin_mul_overflow(bytes, std::max<std::int64_t>(extent, 1), &bytes)) {
      throw Refusal("expected extents from 0 whose size fits in 63 bits, got shape " +
                    tuple_text(array.extents, array.rank) + ".");
    }
  }
}

/// Keeps the row-major stride where the given one is never used: producers put anything there.
void adopt_strides(vb_array& array, const std::int64_t* strides) {
  constexpr std::int64_t largest = std::numeric_limits<std::int64_t>::max() / VB_MAX_RANK;
  const std::int64_t itemsize = array.dtype.itemsize;
  const bool empty = element_count(array) == 0;
  for (int axis = 0; axis < array.rank; ++axis) {
    const std::int64_t stride = strides[axis];
    const std::int64_t limit = largest / std::max<std::int64_t>(array.extents[axis], 1);
    const bool valid = stride % itemsize == 0 && stride >= -limit && stride <= limit;
    if (empty || array.extents[axis] == 1) {
      if (valid && stride >= 0) array.strides[axis] = stride / itemsize;
    } else if (valid) {
      array.strides[axis] = stride / itemsize;
    } else {
      throw Refusal("expected strides that are whole elements of " + std::to_string(itemsize) +
                    " bytes and stay inside the address space, got " +
                    tuple_text(strides, array.rank) + ". Copy the array.");
    }
  }
}

}  // namespace

bool is_dense(const vb_array& array, std::int32_t layout) {
  if (element_count(array) == 0) return true;
  std::int64_t expected = 1;
  for (int step = 0; step < array.rank; ++step) {
    const int axis = axis_at(array, layout, step);
    if (array.extents[axis] != 1 && array.strides[axis] != expected) return false;
    expected *= array.extents[axis];
  }
  return true;
}

bool has_negative_stride(const vb_array& array) {
  return std::any_of(array.strides, array.strides + array.rank,
                     [](std::int64_t stride) { return stride < 0; });
}

bool is_compact(const vb_array& array) {
  const vb_array tight = compacted(array);
  for (int axis = 0; axis < array.rank; ++axis) {
    if (array.extents[axis] != 1 && array.strides[axis] != tight.strides[axis]) return false;
  }
  return true;
}

void classify_layout(vb_array& array) {
  if (array.layout != VB_LAYOUT_STRIDE && is_dense(array, array.layout)) return;
  array.layout = is_dense(array, VB_LAYOUT_LEFT) ? VB_LAYOUT_LEFT : VB_LAYOUT_STRIDE;
  if (is_dense(array, VB_LAYOUT_RIGHT)) array.layout = VB_LAYOUT_RIGHT;
}

AxisOrder axes_by_stride(const vb_array& array) {
  const auto is_faster = [&](int a, int b) {
    return std::abs(array.strides[a]) < std::abs(array.strides[b]);
  };
  AxisOrder order{};
  for (int step = 0; step < array.rank; ++step) {
    int slot = step;
    const int axis = array.rank - 1 - step;
    for (; slot > 0 && is_faster(axis, order[slot - 1]); --slot) order[slot] = order[slot - 1];
    order[slot] = axis;
  }
  return order;
}

vb_array packed(const vb_array& array, std::int32_t layout) {
  vb_array result = array;
  set_dense_strides(result, layout);
  return result;
}

vb_array compacted(const vb_array& array) {
  vb_array result = array;
  const AxisOrder order = axes_by_stride(array);
  std::int64_t stride = 1;
  for (int step = 0; step < array.rank; ++step) {
    const int axis = order[step];
    result.strides[axis] = array.strides[axis] < 0 ? -stride : stride;
    stride *= std::max<std::int64_t>(array.extents[axis], 1);
  }
  return result;
}

ByteRange byte_range(const vb_array& array) {
  ByteRange range{static_cast<char*>(array.data), 0};
  if (element_count(array) == 0) return range;
  range.size = array.dtype.itemsize;
  const Axes strides = byte_strides(array);
  for (int axis = 0; axis < array.rank; ++axis) {
    const std::int64_t reach = strides[axis] * (array.extents[axis] - 1);
    range.begin += std::min<std::int64_t>(reach, 0);
    range.size += std::abs(reach);
  }
  return range;
}

vb_array as_bytes(const vb_array& array, const ByteRange& range) {
  vb_array bytes = array;
  bytes.data = range.begin;
  bytes.dtype = {VB_UINT, 1};
  bytes.rank = 1;
  bytes.extents[0] = static_cast<std::int64_t>(range.size);
  return packed(bytes, VB_LAYOUT_RIGHT);
}

bool may_overlap(const vb_array& a, const vb_array& b) {
  const ByteRange first = byte_range(a);
  const ByteRange second = byte_range(b);
  return std::max(first.begin, second.begin) <
         std::min(first.begin + first.size, second.begin + second.size);
}

bool contains(const vb_array& outer, const vb_array& inner) {
  const ByteRange whole = byte_range(outer);
  const ByteRange part = byte_range(inner);
  return part.size != 0 && part.begin >= whole.begin &&
         part.begin + part.size <= whole.begin + whole.size;
}

void require_supported_rank(std::int64_t rank) {
  if (rank < 0 || rank > VB_MAX_RANK) {
    throw Refusal("expected a rank from 0 to " + std::to_string(VB_MAX_RANK) + ", got " +
                  std::to_string(rank) + ". Reshape the array.");
  }
}

void require_addressable(const vb_array& array) {
  if (element_count(array) == 0) return;
  std::uint64_t below = 0;
  std::uint64_t above = array.dtype.itemsize;
  for (int axis = 0; axis < array.rank; ++axis) {
    const std::int64_t reach = array.strides[axis] * (array.extents[axis] - 1);
    (reach < 0 ? below : above) += std::abs(reach) * array.dtype.itemsize;
  }
  const auto address = reinterpret_cast<std::uintptr_t>(array.data);
  if (below < address && above <= UINTPTR_MAX - address) return;
  throw Refusal("expected elements inside the address space, got shape " +
                tuple_text(array.extents, array.rank) + " with strides " +
                tuple_text(byte_strides(array).data(), array.rank) + " at the address " +
                std::to_string(address) + ". Correct the array's description.");
}

void* displaced(void* data, std::int64_t offset) {
  const auto base = reinterpret_cast<std::uintptr_t>(data);
  std::uintptr_t address = 0;
  if (base != 0 && __builtin_add_overflow(base, offset, &address)) {
    throw Refusal("expected an offset that stays inside the address space, got " +
                  std::to_string(offset) + " bytes from the address " + std::to_string(base) +
                  ". Correct the array's description.");
  }
  return reinterpret_cast<void*>(address);
}

vb_array describe_shape(vb_dtype dtype, std::int64_t rank, const std::int64_t* extents) {
  require_supported_rank(rank);
  if (extents == nullptr && rank > 0) {
    throw Refusal("expected a shape of rank " + std::to_string(rank) + ", got a null pointer.");
  }
  vb_array array{};
  array.dtype = dtype;
  array.rank = static_cast<std::int32_t>(rank);
  for (int axis = 0; axis < array.rank; ++axis) array.extents[axis] = extents[axis];
  require_countable(array);
  set_dense_strides(array, VB_LAYOUT_RIGHT);
  return array;
}

vb_array describe_foreign(void* data, vb_dtype dtype, std::int64_t rank,
                          const std::int64_t* extents, const std::int64_t* strides) {
  vb_array array = describe_shape(dtype, rank, extents);
  array.data = data;
  if (data == nullptr && element_count(array) != 0) {
    throw Refusal("expected memory for shape " + tuple_text(array.extents, array.rank) +
                  ", got a null pointer.");
  }
  if (strides != nullptr) adopt_strides(array, strides);
  classify_layout(array);
  return array;
}

std::string tuple_text(const std::int64_t* values, int count, bool wildcards) {
  std::string text = "(";
  for (int index = 0; index < count; ++index) {
    if (index > 0) text += ", ";
    text += wildcards && values[index] == VB_ANY ? "*" : std::to_string(values[index]);
  }
  return text + (count == 1 ? ",)" : ")");
}

}  // namespace viewbridge::core
