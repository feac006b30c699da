// Constants, and the operators that only change or report a shape.
#include <algorithm>
#include <cmath>

#include "network/onnx/call.hpp"

namespace viewbridge::network::onnx {
namespace {

Value tensor_attribute(const Call& call) {
  const std::vector<Tensor>& tensors = call.find("value")->tensors;
  require(tensors.size() == 1, "expected a tensor as value.");
  return call.builder.constant(type_of(tensors[0].element), tensors[0].shape, tensors[0].data);
}

Results constant(const Call& call) {
  require(call.operation.attributes.size() == 1, "expected one value.");
  const auto& [name, integers, reals, texts, tensors, bodies] = call.operation.attributes[0];
  if (name == "value") return tensor_attribute(call);
  if (name == "value_int") return call.builder.integers({}, {call.integer(name)});
  if (name == "value_ints") return call.builder.integers({Index(integers.size())}, integers);
  const Value list = call.builder.constant(Type::float32, {Index(reals.size())},
                                           std::vector<double>(reals.begin(), reals.end()));
  return name == "value_float" ? reshape(list, {}) : list;
}

Results constant_of_shape(const Call& call) {
  const Value value = call.find("value") != nullptr
                          ? tensor_attribute(call)
                          : call.builder.constant(Type::float32, {}, std::vector<double>{0});
  return broadcast_to(reshape(value, {}), known_integers(call[0]));
}

Results range(const Call& call) {
  const auto scalar = [&](int position) { return known_reals(reshape(call[position], {}))[0]; };
  require(scalar(2) != 0, "expected a step that is not zero.");
  const Index count =
      std::max<Index>(math::to_integer(std::ceil((scalar(1) - scalar(0)) / scalar(2))), 0);
  call.builder.charge(count_of({count}) * 8);
  const Value steps = convert(call.builder.integers({count}, sequence(count)), call[0].type());
  return steps * reshape(call[2], {}) + reshape(call[0], {});
}

Results shape_of(const Call& call) {
  const Shape shape = call[0].shape();
  const Index rank = call[0].rank();
  const auto bound = [&](const char* name, Index absent) {
    const Index given = call.integer(name, absent);
    return std::clamp<Index>(given < 0 ? given + rank : given, 0, rank);
  };
  const Index start = bound("start", 0);
  const Index end = std::max(start, bound("end", rank));
  return call.builder.integers({end - start}, Shape(shape.begin() + start, shape.begin() + end));
}

Results reshape_to(const Call& call) {
  Shape shape = known_integers(call[1]);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 0 && !call.flag("allowzero")) shape[axis] = call[0].extent(Index(axis));
  }
  if (const auto inferred = std::find(shape.begin(), shape.end(), -1); inferred != shape.end()) {
    *inferred = 1;
    *inferred = count_of(call[0].shape()) / std::max<Index>(count_of(shape), 1);
  }
  return reshape(call[0], shape);
}

Results flatten(const Call& call) {
  const int rank = call[0].rank();
  const int axis = call.integer("axis", 1) == rank ? rank : call.axis(1);
  return merge_axes(merge_axes(call[0], axis, rank), 0, axis);
}

Indices sorted_axes(Indices axes, std::size_t rank) {
  for (Index& axis : axes) axis = normalize_axis(axis, static_cast<int>(rank));
  std::sort(axes.begin(), axes.end());
  require(std::adjacent_find(axes.begin(), axes.end()) == axes.end(), "expected distinct axes.");
  return axes;
}

Results remove_axes(const Call& call) {
  Value x = call[0];
  Indices ones;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (x.extent(axis) == 1) ones.push_back(axis);
  }
  const Indices axes = sorted_axes(call.list(1, "axes", ones), x.rank());
  for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) x = squeeze(x, int(*axis));
  return x;
}

Results insert_axes(const Call& call) {
  Value x = call[0];
  const Indices axes = call.list(1, "axes");
  for (const Index axis : sorted_axes(axes, x.rank() + axes.size())) x = unsqueeze(x, int(axis));
  return x;
}

}  // namespace

Operators shape_operators() {
  using C = const Call&;
  return {
      {"Constant", "value value_float value_floats value_int value_ints", constant},
      {"ConstantOfShape", "value", constant_of_shape},
      {"Expand", "",
       [](C c) -> Results {
         return broadcast_to(c[0], broadcast_shapes(c[0].shape(), known_integers(c[1])));
       }},
      {"Flatten", "axis", flatten},
      {"Range", "stash_type", range},
      {"Reshape", "allowzero", reshape_to},
      {"Shape", "start end", shape_of},
      {"Size", "", [](C c) -> Results { return c.builder.integers({}, {count_of(c[0].shape())}); }},
      {"Squeeze", "axes", remove_axes},
      {"Transpose", "perm",
       [](C c) -> Results {
         return transpose(c[0], c.integers("perm", sequence(c[0].rank(), c[0].rank() - 1, -1)));
       }},
      {"Unsqueeze", "axes", insert_axes},
  };
}

}  // namespace viewbridge::network::onnx
