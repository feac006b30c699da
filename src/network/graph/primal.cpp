#include "network/graph/primal.hpp"

#include <numeric>
#include <set>

namespace viewbridge::network {
namespace {

/// A derivative has a few nodes for each of the graph's, and its limits allow for that.
Index bytes_given_to_derivative(const Graph& graph) {
  std::set<const Bytes*> counted;
  Index bytes = 0;
  for (const Node& node : graph.nodes) {
    if (node.primitive == Primitive::input) bytes += 8 * count_of(node.shape);
    if (node.is_constant() && counted.insert(node.data.get()).second)
      bytes += static_cast<Index>(node.data->size());
    bytes += static_cast<Index>(node.indices.size());
  }
  return 4 * bytes;
}

Value where(Value condition, Value x) { return select(condition, x, number(x, 0)); }
Value unless(Value condition, Value x) { return select(condition, number(x, 0), x); }
Value is_zero(Value x) { return apply(Function::equal, x, 0); }
Value is_above_zero(Value x) { return apply(Function::less, number(x, 0), x); }

Value through_unary(const Node& node, Value x, Value y, Value seed) {
  using F = Function;
  switch (node.function) {
    case F::sqrt:
      if (node.kink != Kink::norm) return seed / (y * 2);
      return where(y, seed / select(y, y * 2, number(y, 1)));
    case F::exp:
      return seed * y;
    case F::expm1:
      if (node.kink == Kink::left) x = unless(apply(F::less_or_equal, number(x, 0), x), x);
      return seed * apply(F::exp, x);
    case F::log:
      return seed / x;
    case F::log1p:
      return seed / (x + 1);
    case F::tanh:
      return seed * (1 - y * y);
    case F::sigmoid:
      return seed * ((1 - y) * y);
    case F::erf:
      return seed * (apply(F::exp, -(x * x)) * 1.1283791670955126);  // 2 / sqrt(pi)
    case F::sin:
      return seed * apply(F::cos, x);
    case F::cos:
      return seed * -apply(F::sin, x);
    case F::negate:
      return -seed;
    case F::abs: {
      const Value signed_seed = select(is_above_zero(x), seed, -seed);
      return node.kink == Kink::left ? signed_seed : where(x, signed_seed);
    }
    default:
      return seed;
  }
}

/// Both are 0 where the power does not change, although a factor of the formula is infinite.
Value slope_of_power(std::size_t place, Value base, Value exponent, Value y) {
  if (place == 0) {
    const Value is_level =
        exponent.is_constant() ? is_zero(exponent) : is_zero(exponent) * is_zero(base);
    return exponent * apply(Function::pow, base, unless(is_level, exponent + -1.0));
  }
  const Value is_level = is_zero(base) * apply(Function::less_or_equal, number(y, 0), exponent);
  return y * apply(Function::log, select(is_level, number(y, 1), base));
}

Value through_extreme(const Node& node, Value own, Value other, Value y, Value seed) {
  // These two read only the result, so a back end can still fuse the node into the one before.
  if (node.kink == Kink::rectifier) return where(y, seed);
  if (node.kink == Kink::bound) return unless(apply(Function::equal, y, other), seed);
  const Value loses = node.function == Function::maximum ? apply(Function::less, own, other)
                                                         : apply(Function::less, other, own);
  return unless(loses, select(apply(Function::equal, own, other), seed * 0.5, seed));
}

/// For each element, the product of the others along `axis`. A division would fail at a zero.
Value product_of_others(Value x, int axis) {
  const Index extent = x.extent(axis);
  if (extent == 1) return filled(x, x.shape(), 1);
  const Index half = (extent + 1) / 2;
  const Value front = slice(x, axis, 0, half);
  const Value back = take_or_fill(x, axis, sequence(half, half), number(x, 1));
  const Value other_pairs = product_of_others(front * back, axis);
  return gather({other_pairs * back, other_pairs * front}, axis, sequence(extent));
}

}  // namespace

Primal::Primal(const Graph& graph, const Varied& inputs, const std::vector<Id>& seeded)
    : graph_(graph), builder_(bytes_given_to_derivative(graph)), varies_(inputs) {
  const auto input_like = [&](Id id) {
    return builder_.input(graph.nodes[id].type, graph.nodes[id].shape);
  };
  for (Id id = 0; id < graph.input_count; ++id) values_.push_back(input_like(id));
  for (const Id id : seeded) seeds_.push_back(input_like(id));
  for (std::size_t id = graph.input_count; id < graph.nodes.size(); ++id) {
    Node node = graph.nodes[id];
    require(node.primitive != Primitive::scan || node.function == Function::add,
            "expected a running sum, got a scan that has no derivative.");
    bool is_varied = false;
    for (std::size_t place = 0; place < node.operands.size(); ++place)
      is_varied = is_varied || varies_with(node, place);
    varies_.push_back(is_varied);
    for (Id& operand : node.operands) operand = values_[operand].id();
    values_.push_back(builder_.add(std::move(node)));
  }
}

bool Primal::varies_with(const Node& node, std::size_t place) const {
  if (node.type == Type::int64 || node.kink == Kink::flat) return false;
  using F = Function;
  const F function = node.function;
  const bool is_stepwise = function == F::floor || function == F::round || function == F::less ||
                           function == F::less_or_equal || function == F::equal ||
                           (function == F::select && place == 0);
  return !is_stepwise && varies_[node.operands[place]];
}

Value Primal::through_map(Id id, std::size_t place, Value seed) const {
  using F = Function;
  const Node& node = graph_.nodes[id];
  const Value y = values_[id];
  const Value a = values_[node.operands[0]];
  if (node.operands.size() == 1) return through_unary(node, a, y, seed);
  const Value b = values_[node.operands[1]];
  const bool is_first = place == 0;
  switch (node.function) {
    case F::add:
      return seed;
    case F::subtract:
      return is_first ? seed : -seed;
    case F::multiply:
      return seed * (is_first ? b : a);
    case F::divide:
      return is_first ? seed / b : seed * -(y / b);
    case F::remainder:
      return is_first ? seed : seed * apply(F::round, (y - a) / b);
    case F::pow:
      return seed * slope_of_power(place, a, b, y);
    case F::select:
      return place == 1 ? where(a, seed) : unless(a, seed);
    default:
      return through_extreme(node, is_first ? a : b, is_first ? b : a, y, seed);
  }
}

Id Primal::reduced_by(Id id) const {
  while (graph_.nodes[id].kink == Kink::joint) id = graph_.nodes[id].operands[0];
  return graph_.nodes[id].operands[0];
}

Value Primal::through_reduction(Id id, Value seed) const {
  const Node& node = graph_.nodes[id];
  const Value x = values_[reduced_by(id)];
  if (node.function == Function::add) return seed;
  if (node.function == Function::multiply) return seed * product_of_others(x, node.axis);
  const Value is_extreme = apply(Function::equal, x, values_[id]);
  if (node.kink == Kink::first) {
    const Value so_far = scan(Function::add, is_extreme, node.axis);
    return where(is_extreme * apply(Function::equal, so_far, 1), seed);
  }
  const Value share = is_extreme / sum_to(is_extreme, node.shape);
  return where(share, seed * share);
}

std::vector<Id> varied_among(const std::vector<Id>& ids, const Varied& varied) {
  std::vector<Id> kept;
  for (std::size_t which = 0; which < ids.size(); ++which) {
    if (varied[which]) kept.push_back(ids[which]);
  }
  return kept;
}

std::vector<Id> varied_inputs(const Varied& inputs) {
  std::vector<Id> ids(inputs.size());
  std::iota(ids.begin(), ids.end(), 0);
  return varied_among(ids, inputs);
}

Value sum_of(Value a, Value b) {
  if (a && b) return apply(Function::add, a, b);
  return a ? a : b;
}

Value sum_to(Value x, const Shape& shape) {
  Indices axes;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (x.extent(axis) != shape[axis]) axes.push_back(axis);
  }
  return reduce_axes(Function::add, x, axes);
}

}  // namespace viewbridge::network
