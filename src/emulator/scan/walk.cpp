#include "emulator/scan/walk.hpp"

#include "array/array.hpp"

namespace viewbridge::emulator {
namespace {

bool continues(const WalkLoop& inner, const Position& step) {
  const std::int64_t count = inner.count;
  return step.at == count * inner.step.at && step.other == count * inner.step.other &&
         step.row == count * inner.step.row && step.in_row == count * inner.step.in_row;
}

}  // namespace

Walk::Walk(const vb_array& array, const vb_array* other, int row_axis, bool tells_rows,
           bool tells_places)
    : part(array.dtype) {
  const auto add = [&](std::int64_t count, const Position& step) {
    if (count == 1) return;
    if (depth != 0 && continues(loops[depth - 1], step)) {
      loops[depth - 1].count *= count;
    } else {
      loops[depth++] = {count, step};
    }
  };
  const std::int64_t parts = array.dtype.kind == VB_COMPLEX ? 2 : 1;
  if (parts == 2) part = {VB_FLOAT, static_cast<std::uint16_t>(array.dtype.itemsize / 2)};
  add(parts, {1, other != nullptr ? 1 : 0, 0, 0});

  core::Axes places{};
  std::int64_t run = 1;
  for (int axis = array.rank - 1; tells_places && axis >= 0; --axis) {
    if (axis == row_axis) continue;
    places[axis] = run;
    run *= array.extents[axis];
  }
  const core::AxisOrder order = core::axes_by_stride(array);
  for (int place = 0; place < array.rank; ++place) {
    const int axis = order[place];
    add(array.extents[axis],
        {parts * array.strides[axis], other != nullptr ? parts * other->strides[axis] : 0,
         tells_rows && axis == row_axis ? 1 : 0, places[axis]});
  }
  if (depth == 0) loops[depth++] = {1, {}};
}

std::int64_t Walk::piece_count(std::int64_t length) const {
  std::int64_t count = (loops[0].count + length - 1) / length;
  for (int level = 1; level < depth; ++level) count *= loops[level].count;
  return count;
}

}  // namespace viewbridge::emulator
