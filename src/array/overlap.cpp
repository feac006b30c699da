#include "array/overlap.hpp"

#include <cstdint>
#include <cstdlib>

#include "array/array.hpp"

namespace viewbridge::core {
namespace {

/// The bytes past the lowest one that an array reaches, when addresses count modulo `period`.
std::int64_t reach_within(const vb_array& array, std::int64_t period) {
  std::int64_t reach = array.dtype.itemsize;
  for (int axis = 0; axis < array.rank; ++axis) {
    const std::int64_t step = std::abs(array.strides[axis]) * array.dtype.itemsize;
    if (step % period != 0) reach += step * (array.extents[axis] - 1);
  }
  return reach;
}

}  // namespace

bool may_share_elements(const vb_array& a, const vb_array& b) {
  if (!may_overlap(a, b)) return false;
  const std::int64_t distance = byte_range(b).begin - byte_range(a).begin;
  for (int axis = 0; axis < a.rank; ++axis) {
    const std::int64_t period = std::abs(a.strides[axis]) * a.dtype.itemsize;
    if (period == 0) continue;
    const std::int64_t offset = ((distance % period) + period) % period;
    if (reach_within(a, period) <= offset && offset + reach_within(b, period) <= period) {
      return false;
    }
  }
  return true;
}

}  // namespace viewbridge::core
