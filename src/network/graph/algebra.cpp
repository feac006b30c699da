#include "network/graph/algebra.hpp"

#include <algorithm>

#include "network/graph/shapes.hpp"

namespace viewbridge::network {
namespace {

/// A longer sum is made of blocks this long, since the error of one chain grows with its length.
constexpr Index longest_chain = 1024;

bool takes_as_bias(Value sum, Value bias) {
  const Node& node = sum.node();
  if (node.primitive != Primitive::product || !bias.is_constant()) return false;
  const Bytes* start = sum.builder().graph().operand(node, 2).data.get();
  return start != nullptr && *start == Bytes(size_of(node.type)) &&
         broadcast_shapes(node.shape, bias.shape()) == node.shape;
}

Value reduce_axis(Function function, Value x, int axis) {
  const Index extent = x.extent(axis);
  if (extent == 0) {
    const double identity = function == Function::add        ? 0
                            : function == Function::multiply ? 1
                            : function == Function::maximum  ? -math::infinity
                                                             : math::infinity;
    return filled(x, with_extent(x.shape(), axis, 1), identity);
  }
  if (function != Function::add || extent <= longest_chain) return reduce(function, x, axis);
  const Index blocks = (extent + longest_chain - 1) / longest_chain;
  if (extent % longest_chain != 0) {
    x.builder().charge(blocks * longest_chain * 8);
    x = take_or_fill(x, axis, sequence(blocks * longest_chain), number(x, 0));
  }
  const Value sums =
      reduce(function, reshape_axes(x, axis, axis + 1, {blocks, longest_chain}), axis + 1);
  return reduce_axis(function, squeeze(sums, axis + 1), axis);
}

}  // namespace

Value number(Value like, double value) {
  return like.builder().constant(like.type(), {}, std::vector<double>{value});
}

Value filled(Value like, const Shape& shape, double value) {
  return broadcast_to(number(like, value), shape);
}

Value apply(Function function, Value x) { return map(function, {x}); }
Value apply(Function function, Value a, Value b) { return map(function, {a, b}); }
Value apply(Function function, Value a, double b) { return map(function, {a, number(a, b)}); }

Value rectify(Value x) { return with_kink(Kink::rectifier, apply(Function::maximum, x, 0)); }

Value clamp(Function function, Value x, Value limit) {
  return with_kink(limit.is_constant() ? Kink::bound : Kink::usual, apply(function, x, limit));
}

Value select(Value condition, Value chosen, Value otherwise) {
  return map(Function::select, {convert(condition, chosen.type()), chosen, otherwise});
}

Value operator+(Value a, Value b) {
  if (takes_as_bias(b, a)) std::swap(a, b);
  if (!takes_as_bias(a, b)) return apply(Function::add, a, b);
  const std::vector<Id> factors = a.node().operands;
  return product({a.builder(), factors[0]}, {a.builder(), factors[1]}, b);
}

Value transpose(Value x, const Indices& axes) {
  Indices sorted = axes;
  std::sort(sorted.begin(), sorted.end());
  if (sorted != sequence(x.rank())) {
    refuse("expected an order of " + std::to_string(x.rank()) + " axes, got " + shape_text(axes) +
           ".");
  }
  Shape shape;
  for (const Index axis : axes) shape.push_back(x.extent(axis));
  return arrange(x, axes, shape);
}

Value move_axis(Value x, int from, int to) {
  Indices axes = sequence(x.rank());
  from = normalize_axis(from, x.rank());
  axes.erase(axes.begin() + from);
  axes.insert(axes.begin() + normalize_axis(to, x.rank()), from);
  return transpose(x, axes);
}

Value squeeze(Value x, int axis) {
  Indices axes = sequence(x.rank());
  Shape shape = x.shape();
  axis = normalize_axis(axis, x.rank());
  axes.erase(axes.begin() + axis);
  shape.erase(shape.begin() + axis);
  return arrange(x, axes, shape);
}

Value unsqueeze(Value x, int axis) {
  Indices axes = sequence(x.rank());
  Shape shape = x.shape();
  axis = normalize_axis(axis, x.rank() + 1);
  axes.insert(axes.begin() + axis, -1);
  shape.insert(shape.begin() + axis, 1);
  return arrange(x, axes, shape);
}

Value broadcast_to(Value x, const Shape& shape) {
  const auto rank = static_cast<int>(shape.size());
  return arrange(with_rank(x, rank), sequence(rank), shape);
}

Value reshape_axes(Value x, int first, int end, const Shape& extents) {
  Shape shape = x.shape();
  require(first <= end && end <= x.rank(), "expected more axes.");
  shape.insert(shape.erase(shape.begin() + first, shape.begin() + end), extents.begin(),
               extents.end());
  return reshape(x, shape);
}

Value merge_axes(Value x, int first, int end) {
  require(first <= end && end <= x.rank(), "expected more axes.");
  if (first == end) return unsqueeze(x, first);
  return reshape_axes(x, first, end, {count_of(x.shape(), first, end)});
}

Value slice(Value x, int axis, Index first, Index count, Index step) {
  x.builder().charge(count_of({count}));
  return gather({x}, normalize_axis(axis, x.rank()), sequence(count, first, step));
}

Value pick(Value x, int axis, Index index) { return squeeze(slice(x, axis, index, 1), axis); }

Value concatenate(const Values& parts, int axis) {
  Index total = 0;
  for (const Value part : parts) total += part.extent(axis);
  parts[0].builder().charge(total * 8);
  return gather(parts, normalize_axis(axis, parts[0].rank()), sequence(total));
}

Value stack(Values parts, int axis) {
  for (Value& part : parts) part = unsqueeze(part, axis);
  return concatenate(parts, axis);
}

Value take_or_fill(Value x, int axis, Indices indices, Value filler) {
  const Index extent = x.extent(axis);
  for (Index& index : indices) index = index < 0 ? extent : std::min(index, extent);
  if (std::count(indices.begin(), indices.end(), extent) == 0) return gather({x}, axis, indices);
  const Value border = broadcast_to(reshape(filler, {}), with_extent(x.shape(), axis, 1));
  return gather({x, border}, axis, std::move(indices));
}

Value reduce_axes(Function function, Value x, Indices axes, Kink ties) {
  for (Index& axis : axes) axis = normalize_axis(axis, x.rank());
  std::sort(axes.rbegin(), axes.rend());
  require(std::adjacent_find(axes.begin(), axes.end()) == axes.end(), "expected distinct axes.");
  const bool has_ties = function == Function::maximum || function == Function::minimum;
  for (const Index axis : axes) {
    x = reduce_axis(function, x, static_cast<int>(axis));
    if (has_ties && (ties == Kink::first || axis != axes[0])) x = with_kink(ties, x);
  }
  return x;
}

Value mean(Value x, const Indices& axes) {
  double count = 1;
  for (const Index axis : axes) count *= static_cast<double>(x.extent(axis));
  return reduce_axes(Function::add, x, axes) / count;
}

Value matmul(Value left, Value right) {
  if (left.type() != Type::int64) return product(left, right, number(left, 0));
  require(left.extent(-1) == right.extent(-2), "expected matrices that can be multiplied.");
  const Value terms = unsqueeze(left, -1);
  return squeeze(reduce_axes(Function::add, terms * unsqueeze(right, -3), {-2}), -2);
}

}  // namespace viewbridge::network
