// Other descriptions of the same memory. Callers have checked the indices.
#pragma once

#include <viewbridge/abi.h>

#include <cstdint>

namespace viewbridge::core {

/// Builds a subview from left to right, one index at a time.
class SubviewBuilder {
 public:
  explicit SubviewBuilder(const vb_array& whole) : whole_(whole), part_(whole) { part_.rank = 0; }

  /// The axis of the whole that the next index applies to.
  int axis() const { return axis_; }
  std::int64_t extent() const { return whole_.extents[axis_]; }

  void take(std::int64_t index);
  void slice(std::int64_t start, std::int64_t count, std::int64_t step);
  void keep(int axes);
  void insert_axis();

  /// Keeps the axes that are left.
  vb_array finish();

 private:
  void append(std::int64_t extent, std::int64_t stride);

  const vb_array& whole_;
  vb_array part_;
  std::int64_t offset_ = 0;
  int axis_ = 0;
};

/// `count` indices of `axis`, from `first` on.
vb_array slice_of(vb_array array, int axis, std::int64_t first, std::int64_t count);

/// One element on the host, repeated to the extents of `array`.
vb_array repeated(const void* element, const vb_array& array);

vb_array transposed(const vb_array& array);

/// `source` repeated to the extents of `destination`, by NumPy's rule for assignment.
vb_array broadcast(const vb_array& source, const vb_array& destination);

}  // namespace viewbridge::core
