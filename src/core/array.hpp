// The geometry of a type-erased array.
#pragma once

#include <viewbridge/abi.h>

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

inline Axes byte_strides(const vb_array& array) {
  Axes strides{};
  for (int axis = 0; axis < array.rank; ++axis) {
    strides[axis] = array.strides[axis] * array.dtype.itemsize;
  }
  return strides;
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

bool has_negative_stride(const vb_array& array);

/// `array` over `data`, without gaps in `layout`, which is left or right.
vb_array packed_like(const vb_array& array, void* data, std::int32_t layout);

/// From the lowest byte of an array to just past its highest.
struct ByteRange {
  char* begin;
  std::size_t size;
};

ByteRange byte_range(const vb_array& array);

bool may_overlap(const vb_array& a, const vb_array& b);

/// Whether `inner` has elements, all within the byte range of `outer`.
bool contains(const vb_array& outer, const vb_array& inner);

/// Describes foreign memory, in HostSpace until the caller says otherwise. Null `strides`, which
/// count bytes, mean row-major. Refuses whatever a `vb_array` cannot stand for.
vb_array describe_foreign(void* data, vb_dtype dtype, std::int64_t rank,
                          const std::int64_t* extents, const std::int64_t* strides);

void require_supported_rank(std::int64_t rank);

/// "(4, 6)", as Python prints a tuple. VB_ANY appears as "*" if `wildcards` is set.
std::string tuple_text(const std::int64_t* values, int count, bool wildcards = false);

}  // namespace viewbridge::core
