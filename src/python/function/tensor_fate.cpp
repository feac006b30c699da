#include "python/function/tensor_fate.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "array/array.hpp"
#include "array/dtype.hpp"

namespace viewbridge::python {
namespace {

/// The extents and strides that matter.
std::vector<std::pair<std::int64_t, std::int64_t>> long_axes(const vb_array& array) {
  std::vector<std::pair<std::int64_t, std::int64_t>> axes;
  for (int axis = 0; axis < array.rank; ++axis) {
    if (array.extents[axis] != 1) axes.emplace_back(array.extents[axis], array.strides[axis]);
  }
  return axes;
}

}  // namespace

Fate fate_of(const vb_array& given, const vb_array& now) {
  const bool has_same_type = core::same_dtype(given.dtype, now.dtype);
  const std::int64_t count = core::element_count(given);
  if ((has_same_type && core::same_elements(given, now)) ||
      (count == 0 && core::element_count(now) == 0)) {
    return Fate::same;
  }
  const bool has_same_shape = core::same_shape(given, now);
  if (given.data != now.data && !core::may_overlap(given, now)) {
    return has_same_type && has_same_shape ? Fate::moved : Fate::replaced;
  }
  if (!has_same_type || given.data != now.data) return Fate::resized;
  const auto before = long_axes(given);
  const auto after = long_axes(now);
  if (has_same_shape && before == after) return Fate::same;
  const bool are_row_major =
      core::is_dense(given, VB_LAYOUT_RIGHT) && core::is_dense(now, VB_LAYOUT_RIGHT);
  return (are_row_major && count == core::element_count(now)) ||
                 std::is_permutation(before.begin(), before.end(), after.begin(), after.end())
             ? Fate::rearranged
             : Fate::resized;
}

}  // namespace viewbridge::python
