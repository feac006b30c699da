#include "network/aliasing.hpp"

#include <algorithm>
#include <cstdlib>

#include "array/array.hpp"
#include "array/host_copy.hpp"
#include "network/graph/rows.hpp"

namespace viewbridge::network {
namespace {

struct Span {
  std::intptr_t first;
  std::intptr_t end;
};

/// The bytes of the array, or of its first row.
Span span_of(const vb_array& array, int skipped_axis) {
  const auto start = reinterpret_cast<std::intptr_t>(array.data);
  Span span{start, start + array.dtype.itemsize};
  for (int axis = 0; axis < array.rank; ++axis) {
    if (array.extents[axis] == 0) return {0, 0};
    if (axis == skipped_axis) continue;
    const Index reach = (array.extents[axis] - 1) * array.strides[axis] * array.dtype.itemsize;
    (reach < 0 ? span.first : span.end) += reach;
  }
  return span;
}

}  // namespace

bool may_spoil(const vb_array& output, int output_axis, const vb_array& input, int input_axis) {
  const Span written = span_of(output, no_axis);
  const Span read = span_of(input, no_axis);
  if (written.end <= read.first || read.end <= written.first) return false;
  if (input_axis == no_axis || input.extents[input_axis] != output.extents[output_axis])
    return true;

  if (core::same_elements(output, input) && output_axis == input_axis &&
      output.dtype.itemsize == input.dtype.itemsize) {
    return false;
  }
  // Such as two sets of columns of one matrix.
  const Index pitch = output.strides[output_axis] * output.dtype.itemsize;
  const Span written_row = span_of(output, output_axis);
  const Span read_row = span_of(input, input_axis);
  return pitch != input.strides[input_axis] * input.dtype.itemsize ||
         std::max(written_row.end, read_row.end) - std::min(written_row.first, read_row.first) >
             std::abs(pitch);
}

void set_aside(vb_array& array, cpu::Scratch& scratch) {
  vb_array copy = core::packed(array, VB_LAYOUT_RIGHT);
  copy.data = scratch.reserve(static_cast<Index>(core::bytes_in(array)));
  core::copy_on_host(copy, array);
  array = copy;
}

}  // namespace viewbridge::network
