#include "array/copy_plan.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "array/array.hpp"

namespace viewbridge::core {

CopyPlan plan_copy(const vb_array& destination, const vb_array& source) {
  const std::int64_t itemsize = destination.dtype.itemsize;
  CopyPlan plan{
      static_cast<char*>(destination.data), static_cast<const char*>(source.data), itemsize, 0, {}};
  const AxisOrder order = axes_by_stride(destination);
  for (int step = 0; step < destination.rank; ++step) {
    const int axis = order[step];
    Loop loop{destination.extents[axis], destination.strides[axis] * itemsize,
              source.strides[axis] * itemsize};
    if (loop.count == 1) continue;
    if (loop.to_step < 0) {
      plan.to += loop.to_step * (loop.count - 1);
      plan.from += loop.from_step * (loop.count - 1);
      loop = {loop.count, -loop.to_step, -loop.from_step};
    }
    Loop* inner = plan.depth > 0 ? &plan.loops[plan.depth - 1] : nullptr;
    if (inner == nullptr && loop.to_step == plan.run && loop.from_step == plan.run) {
      plan.run *= loop.count;
    } else if (inner != nullptr && loop.to_step == inner->to_step * inner->count &&
               loop.from_step == inner->from_step * inner->count) {
      inner->count *= loop.count;
    } else {
      plan.loops[plan.depth++] = loop;
    }
  }
  return plan;
}

bool prepare_transposition(CopyPlan& plan) {
  constexpr std::int64_t shortest = 16;
  constexpr std::int64_t cache_line = 64;
  const Loop& first = plan.loops[0];
  if (plan.depth < 2 || first.count < shortest || std::abs(first.from_step) < cache_line) {
    return false;
  }
  for (int index = 1; index < plan.depth; ++index) {
    Loop& loop = plan.loops[index];
    if (loop.count >= shortest && loop.from_step != 0 && std::abs(loop.from_step) < cache_line) {
      std::swap(loop, plan.loops[1]);
      return true;
    }
  }
  return false;
}

int memset_byte(const vb_array& destination, const void* element) {
  const auto* bytes = static_cast<const unsigned char*>(element);
  const int itemsize = destination.dtype.itemsize;
  const bool is_uniform = std::count(bytes, bytes + itemsize, bytes[0]) == itemsize;
  return is_uniform && is_compact(destination) ? bytes[0] : VB_ANY;
}

}  // namespace viewbridge::core
