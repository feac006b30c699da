#include "network/graph/builder.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "network/graph/evaluate.hpp"
#include "network/graph/limits.hpp"
#include "network/graph/shapes.hpp"

namespace viewbridge::network {
namespace {

/// The operands must have one type, which the node takes.
Node node_over(Primitive primitive, const Values& operands, Shape shape, int axis = 0) {
  Node node{primitive, operands[0].type(), std::move(shape), {}, axis};
  for (const Value operand : operands) {
    require(operand.type() == node.type, "expected operands of one type, got a mixture.");
    node.operands.push_back(operand.id());
  }
  return node;
}

void equalize_ranks(Values& operands) {
  int rank = 0;
  for (const Value operand : operands) rank = std::max(rank, operand.rank());
  for (Value& operand : operands) operand = with_rank(operand, rank);
}

bool is_identity(const Indices& indices, Index count) {
  return static_cast<Index>(indices.size()) == count && indices == sequence(count);
}

Value accumulation(Primitive primitive, Function function, Value x, int axis, Index extent) {
  Node node = node_over(primitive, {x}, with_extent(x.shape(), axis, extent), axis);
  node.function = function;
  return x.builder().add(std::move(node));
}

}  // namespace

Builder& Value::builder() const {
  if (builder_ == nullptr) refuse("expected a value, got none.");
  return *builder_;
}

const Node& Value::node() const { return builder().graph().nodes[id_]; }

Index Value::extent(Index axis) const { return node().shape[normalize_axis(axis, rank())]; }

Builder::Builder(Index given_bytes, bool marks_picks)
    : allowed_bytes_(limits::derived_bytes + limits::derived_bytes_per_byte * given_bytes),
      marks_picks_(marks_picks) {}

Value Builder::input(Type type, const Shape& shape) {
  ++graph_.input_count;
  return add({Primitive::input, type, shape});
}

Value Builder::constant(Type type, const Shape& shape, std::shared_ptr<const Bytes> data) {
  Node node{Primitive::constant, type, shape};
  node.data = std::move(data);
  return add(std::move(node));
}

Value Builder::constant(Type type, const Shape& shape, const std::vector<double>& values) {
  const auto* first = reinterpret_cast<const std::byte*>(values.data());
  charge(count_of(shape) * 8);
  return convert(
      constant(Type::float64, shape, std::make_shared<Bytes>(first, first + values.size() * 8)),
      type);
}

Value Builder::integers(const Shape& shape, const Indices& values) {
  const auto* first = reinterpret_cast<const std::byte*>(values.data());
  charge(count_of(shape) * 8);
  return constant(Type::int64, shape, std::make_shared<Bytes>(first, first + values.size() * 8));
}

Value Builder::add(Node node) {
  count_step();
  const bool is_empty = count_of(node.shape) == 0;
  // Back ends keep a table for each axis.
  if (!node.is_constant())
    charge(4 * std::accumulate(node.shape.begin(), node.shape.end(), Index{0}));
  charge(8 * static_cast<Index>(node.indices.size() + node.operands.size()));
  const bool is_known = std::all_of(node.operands.begin(), node.operands.end(),
                                    [&](Id id) { return graph_.nodes[id].is_constant(); });
  if (!node.operands.empty() && (is_known || is_empty)) fold(node);
  graph_.nodes.push_back(std::move(node));
  return {*this, static_cast<Id>(graph_.nodes.size() - 1)};
}

Value Builder::mark(Value latest, Kink kink) {
  if (!latest.is_constant()) graph_.nodes[latest.id()].kink = kink;
  return latest;
}

Value Builder::mark_pick(Value x, int axis, bool is_empty) {
  if (!marks_picks_ || x.is_constant() || x.extent(axis) != 1) return x;
  Node node = node_over(Primitive::gather, {x}, x.shape(), axis);
  node.indices = {0};
  const Value picked = add(std::move(node));
  if (is_empty) empty_picks_.push_back(picked);
  return picked;
}

void Builder::fold(Node& node) {
  const Index count = count_of(node.shape);
  Node folded{Primitive::constant, node.type, node.shape};
  if (count == 0) {
    folded.data = std::make_shared<Bytes>();
  } else {
    const Shape& first = graph_.operand(node, 0).shape;
    if (node.primitive == Primitive::product) charge(count * first.back());
    if (node.primitive == Primitive::reduce) charge(count_of(first));
    if (node.primitive != Primitive::reshape) charge(count * size_of(node.type));
    if (node.primitive == Primitive::map) note_comparison(node);
    folded.data = evaluate(graph_, node);
  }
  node = std::move(folded);
}

/// Shapes are short. Exporters compare them with -1, which no number of rows equals.
void Builder::note_comparison(const Node& node) {
  const Function function = node.function;
  const bool is_smooth = function == Function::add || function == Function::subtract ||
                         function == Function::multiply || function == Function::select ||
                         function == Function::negate || function == Function::wrap_to_int32;
  if (is_smooth || count_of(node.shape) > limits::rank) return;
  with_type(node.type, [&](auto zero) {
    Indices noted;
    for (const Id id : node.operands) {
      const auto* first = graph_.nodes[id].values<decltype(zero)>();
      const auto* end = first + count_of(graph_.nodes[id].shape);
      if (function == Function::equal && std::count(first, end, -1) == end - first) return;
      for (; first != end; ++first) noted.push_back(math::bit_cast<Index>(double(*first)));
    }
    // Real constants with a value for each row are checked where they meet the rows.
    if (node.rank() <= 1 || node.type == Type::int64)
      decisions_.insert(decisions_.end(), noted.begin(), noted.end());
  });
}

void Builder::charge(Index bytes) {
  spent_bytes_ += std::min(bytes, allowed_bytes_ + 1);
  if (spent_bytes_ > allowed_bytes_) {
    throw Unsupported(
        "expected at most " + std::to_string(allowed_bytes_ >> 20) +
        " MiB of constants and indices to compute at load, got more. Store large constants as "
        "weights.");
  }
}

void Builder::count_step() {
  if (++steps_ > limits::steps) {
    throw Unsupported(
        "expected at most " + std::to_string(limits::steps) +
        " steps with the loops unrolled, got more. Call the model once for each part of the "
        "sequence.");
  }
}

Graph Builder::finish(const Values& outputs) {
  for (const Value output : outputs) graph_.outputs.push_back(output.id());
  for (const Value pick : empty_picks_) graph_.outputs.push_back(pick.id());
  return pruned(std::move(graph_));
}

Value reshape(Value x, const Shape& shape) {
  if (shape == x.shape()) return x;
  if (count_of(shape) != count_of(x.shape())) {
    refuse("expected as many elements as " + shape_text(x.shape()) + " has, got the shape " +
           shape_text(shape) + ".");
  }
  return x.builder().add(node_over(Primitive::reshape, {x}, shape));
}

Value arrange(Value x, const Indices& axes, const Shape& shape) {
  const Shape given = x.shape();
  if (shape == given && is_identity(axes, x.rank())) return x;
  bool fits = true;
  bool keeps_order = count_of(shape) == count_of(given);
  Index previous = -1;
  for (int axis = 0; axis < x.rank(); ++axis) {
    const Index place = std::find(axes.begin(), axes.end(), axis) - axes.begin();
    const auto uses = std::count(axes.begin(), axes.end(), axis);
    fits = fits && uses <= 1 && (given[axis] == 1 || (uses == 1 && shape[place] == given[axis]));
    if (given[axis] != 1) keeps_order = keeps_order && std::exchange(previous, place) < place;
  }
  if (!fits) refuse("cannot arrange " + shape_text(given) + " as " + shape_text(shape) + ".");
  if (keeps_order && x.is_constant()) return reshape(x, shape);  // which shares the data
  Node node = node_over(Primitive::arrange, {x}, shape);
  node.indices = axes;
  return x.builder().add(std::move(node));
}

Value gather(const Values& sources, int axis, Indices indices) {
  const Shape shape = with_extent(sources[0].shape(), axis, static_cast<Index>(indices.size()));
  Values filled;
  Index total = 0;
  for (const Value source : sources) {
    if (source.rank() != sources[0].rank() ||
        with_extent(source.shape(), axis, shape[axis]) != shape) {
      refuse("expected shapes that differ only along axis " + std::to_string(axis) + ", got " +
             shape_text(sources[0].shape()) + " and " + shape_text(source.shape()) + ".");
    }
    total += source.extent(axis);
    if (source.extent(axis) != 0) filled.push_back(source);
  }
  for (Index& index : indices) index = normalize_index(index, total);
  if (filled.empty()) return sources[0];
  if (filled.size() == 1 && is_identity(indices, total)) return filled[0];
  Node node = node_over(Primitive::gather, filled, shape, axis);
  node.indices = std::move(indices);
  return filled[0].builder().add(std::move(node));
}

Value lookup(Value table, int axis, Value indices) {
  require(indices.type() == Type::int64 && indices.rank() == table.rank(),
          "expected integer indices with the rank of the data.");
  require(table.extent(axis) != 0, "expected data to index, got an empty axis.");
  const Shape shape = broadcast_shapes(with_extent(table.shape(), axis, 1), indices.shape());
  return table.builder().add(
      {Primitive::lookup, table.type(), shape, {table.id(), indices.id()}, axis});
}

Value convert(Value x, Type type) {
  if (x.type() == type) return x;
  return x.builder().add({Primitive::convert, type, x.shape(), {x.id()}});
}

Value map(Function function, Values operands) {
  require(function >= Function::floor || operands[0].type() != Type::int64,
          "expected real numbers, got integers.");
  equalize_ranks(operands);
  Shape shape;
  for (const Value operand : operands) shape = broadcast_shapes(shape, operand.shape());
  Node node = node_over(Primitive::map, operands, shape);
  node.function = function;
  return operands[0].builder().add(std::move(node));
}

Value reduce(Function function, Value x, int axis) {
  require(x.extent(axis) != 0, "expected elements to combine, got an empty axis.");
  return accumulation(Primitive::reduce, function, x, axis, 1);
}

Value scan(Function function, Value x, int axis) {
  return accumulation(Primitive::scan, function, x, axis, x.extent(axis));
}

Value product(Value left, Value right, Value start) {
  require(left.type() != Type::int64, "expected real numbers, got integers.");
  if (left.extent(-1) != right.extent(-2)) {
    refuse("expected matrices that can be multiplied, got " + shape_text(left.shape()) + " and " +
           shape_text(right.shape()) + ".");
  }
  Values operands{left, right, start};
  equalize_ranks(operands);
  const int rank = operands[0].rank();
  const Shape shape = broadcast_shapes(with_extent(operands[0].shape(), rank - 1, 1),
                                       with_extent(operands[1].shape(), rank - 2, 1));
  if (broadcast_shapes(shape, start.shape()) != shape) {
    refuse("expected a bias that broadcasts to " + shape_text(shape) + ", got " +
           shape_text(start.shape()) + ".");
  }
  if (left.extent(-1) == 0) return arrange(operands[2], sequence(rank), shape);
  return left.builder().add(node_over(Primitive::product, operands, shape));
}

Value with_rank(Value x, int rank) {
  Shape shape = x.shape();
  require(x.rank() <= rank, "expected fewer axes, to broadcast.");
  shape.insert(shape.begin(), rank - x.rank(), 1);
  Indices axes = sequence(rank, x.rank() - rank);
  for (Index& axis : axes) axis = std::max<Index>(axis, -1);
  return arrange(x, axes, shape);
}

}  // namespace viewbridge::network
