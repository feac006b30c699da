#include "network/gpu/fields.hpp"

#include <cstdlib>
#include <cstring>

#include "network/graph/rows.hpp"

namespace viewbridge::network::gpu {
namespace {

const char* element_name(vb_dtype dtype) {
  static constexpr const char* names[] = {"Flag", "float", "double", "int", "Integer"};
  if (dtype.kind == VB_BOOL) return names[0];
  return names[(dtype.kind == VB_FLOAT ? 0 : 2) + dtype.itemsize / 4];
}

}  // namespace

void describe_fields(const std::vector<Field>& fields, const std::vector<Shape>& shapes,
                     std::vector<Form>& forms, Indices& words) {
  forms.clear();
  words.clear();
  for (std::size_t which = 0; which < fields.size(); ++which) {
    const auto& [array, row_axis, is_scalar] = fields[which];
    Form& form = forms.emplace_back(Form{element_name(array.dtype), is_scalar, true});
    if (is_scalar) {
      std::memcpy(&words.emplace_back(0), array.data, array.dtype.itemsize);
      continue;
    }
    const Index size = array.dtype.itemsize;
    const Index row_stride = row_axis != no_axis ? array.strides[row_axis] : 0;
    words.push_back(reinterpret_cast<std::intptr_t>(array.data));
    words.push_back(row_axis != no_axis && array.extents[row_axis] != 1 ? row_stride * size : 0);
    for (int axis = 0; axis < array.rank; ++axis) {
      if (shapes[which][axis] == 1) continue;
      words.push_back(array.strides[axis] * size);
      if (std::abs(array.strides[axis]) < std::abs(row_stride)) form.is_by_row = false;
    }
  }
}

}  // namespace viewbridge::network::gpu
