// The geometry of a type-erased array.
#pragma once

#include <viewbridge/abi.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

namespace viewbridge::core {

inline constexpr std::array<const char*, 3> layout_names{"LayoutRight", "LayoutLeft",
                                                         "LayoutStride"};

using Axes = std::array<std::int64_t, VB_MAX_RANK>;

inline std::int64_t element_count(const vb_array& array) {
  std::int64_t count = 1;
  for (int axis = 0; axis < array.rank; ++axis) count *= array.extents[axis];
  return count;
}

inline std::size_t bytes_in(const vb_array& array) {
  return element_count(array) * array.dtype.itemsize;
}

inline Axes byte_strides(const vb_array& array) {
  Axes strides{};
  for (int axis = 0; axis < array.rank; ++axis) {
    strides[axis] = array.strides[axis] * array.dtype.itemsize;
  }
  return strides;
}

inline bool same_shape(const vb_array& a, const vb_array& b) {
  return std::equal(a.extents, a.extents + a.rank, b.extents, b.extents + b.rank);
}

/// Whether both name the same elements in the same order.
inline bool same_elements(const vb_array& a, const vb_array& b) {
  if (a.data != b.data || a.rank != b.rank) return false;
  for (int axis = 0; axis < a.rank; ++axis) {
    if (a.extents[axis] != b.extents[axis] || a.strides[axis] != b.strides[axis]) return false;
  }
  return true;
}

/// Whether the elements lie without gaps in `layout`, which is left or right.
bool is_dense(const vb_array& array, std::int32_t layout);

/// Whether they lie without gaps, in any order and direction of the axes.
bool is_compact(const vb_array& array);

/// Keeps the layout if the strides bear it out, and otherwise names the one that they do.
void classify_layout(vb_array& array);

using AxisOrder = std::array<int, VB_MAX_RANK>;

/// From the smallest magnitude.
AxisOrder axes_by_stride(const vb_array& array);

bool has_negative_stride(const vb_array& array);

/// Whether a stride of 0 makes several indices name one element.
inline bool has_repeats(const vb_array& array) {
  for (int axis = 0; axis < array.rank; ++axis) {
    if (array.strides[axis] == 0 && array.extents[axis] > 1) return element_count(array) != 0;
  }
  return false;
}

// These give patterns for new memory: their strides no longer describe `data`.

/// Without gaps in `layout`, which is left or right.
vb_array packed(const vb_array& array, std::int32_t layout);
/// Without gaps. It keeps LayoutLeft, and is LayoutRight otherwise.
inline vb_array copy_pattern(const vb_array& source) {
  return packed(source, source.layout == VB_LAYOUT_LEFT ? VB_LAYOUT_LEFT : VB_LAYOUT_RIGHT);
}
/// Without gaps, and with the order and direction of the axes kept.
vb_array compacted(const vb_array& array);

/// From the lowest byte of an array to just past its highest.
struct ByteRange {
  char* begin;
  std::size_t size;
};

ByteRange byte_range(const vb_array& array);

/// Some of the memory of `array`, as a flat array of bytes.
vb_array as_bytes(const vb_array& array, const ByteRange& range);

bool may_overlap(const vb_array& a, const vb_array& b);

/// Whether `inner` has elements, all within the byte range of `outer`.
bool contains(const vb_array& outer, const vb_array& inner);

/// Describes foreign memory, in HostSpace until the caller says otherwise. Null `strides`, which
/// count bytes, mean row-major. Refuses whatever a `vb_array` cannot stand for.
vb_array describe_foreign(void* data, vb_dtype dtype, std::int64_t rank,
                          const std::int64_t* extents, const std::int64_t* strides);

/// An array with no memory yet. Refuses extents that are negative, or too large to count.
vb_array describe_shape(vb_dtype dtype, std::int64_t rank, const std::int64_t* extents);

void require_supported_rank(std::int64_t rank);

/// Refuses an array that runs off either end of the address space.
void require_addressable(const vb_array& array);

/// The address `offset` bytes on. Null stays null, so that it is still refused as such.
void* displaced(void* data, std::int64_t offset);

/// "(4, 6)", as Python prints a tuple. VB_ANY appears as "*" if `wildcards` is set.
std::string tuple_text(const std::int64_t* values, int count, bool wildcards = false);

}  // namespace viewbridge::core
