#include "network/gpu/steps.hpp"

#include <algorithm>
#include <cstring>

#include "network/graph/evaluate.hpp"

namespace viewbridge::network::gpu {
namespace {

using cpu::Placement;

/// A placement, with what it is a view of.
struct View {
  Type type = Type::float32;
  int buffer = nothing;
  const Bytes* constant = nullptr;
  Placement placement;

  View as(Placement other) const { return {type, buffer, constant, std::move(other)}; }
  View broadcast(const Shape& shape) const { return as(placement.broadcast(shape)); }
  View taken(int axis, const Indices& indices) const { return as(placement.taken(axis, indices)); }

  Access access() const {
    return {type, buffer, constant, IndexMap::of(placement.base, placement.axes), {}};
  }
  /// For a step over `shape`, whose terms lie along `axis`.
  Access access(int axis, const Shape& shape) const {
    Access first = taken(axis, {0}).broadcast(shape).access();
    first.along = IndexMap::of(0, {placement.axes[axis]});
    return first;
  }
};

Placement dense_placement(const Shape& shape) {
  return {{}, nullptr, 0, cpu::dense_axes(shape, sequence(static_cast<Index>(shape.size())))};
}

class StepMaker {
 public:
  explicit StepMaker(const Graph& graph)
      : graph_(graph), views_(graph.nodes.size()), uses_(graph.nodes.size()) {
    for (const Node& node : graph.nodes) {
      for (const Id id : node.operands) ++uses_[id];
    }
    for (const Id id : graph.outputs) ++uses_[id];
  }

  Steps run() {
    for (Id id = 0; id < static_cast<Id>(graph_.nodes.size()); ++id) {
      const Node& node = graph_.nodes[id];
      if (id < graph_.input_count) made_.fields.push_back(node.shape);
      if (!node.is_constant() && count_of(node.shape) != 0) views_[id] = place(id);
      for (const Id operand : node.operands) {
        if (--uses_[operand] == 0) views_[operand] = {};
      }
    }
    for (const Id id : graph_.outputs) {
      const Node& node = graph_.nodes[id];
      made_.fields.push_back(node.shape);
      if (count_of(node.shape) == 0) continue;
      add(Action::store, {node.type, nothing, nullptr, {}}, node.shape, {view_of(id).access()})
          .position = static_cast<int>(made_.fields.size()) - 1;
    }
    sort_by_time();
    return std::move(made_);
  }

 private:
  View place(Id id) {
    const Node& node = graph_.nodes[id];
    if (node.primitive == Primitive::reshape) return reshape(node);
    if (node.primitive == Primitive::arrange) {
      const View source = operand(node, 0);
      return source.as(source.placement.arranged(node.indices, node.shape));
    }
    if (node.primitive == Primitive::gather && node.operands.size() == 1) {
      return operand(node, 0).taken(node.axis, node.indices);
    }
    View result = allocate(node.type, node.shape);
    // clang-format off
    switch (node.primitive) {
      case Primitive::input: add(Action::load, result, node.shape, {}).position = id; break;
      case Primitive::gather: join(node, result); break;
      case Primitive::lookup: lookup(node, result); break;
      case Primitive::product: product(node, result); break;
      case Primitive::convert: pointwise(Action::convert, node, result); break;
      case Primitive::map: pointwise(Action::map, node, result); break;
      default: accumulate(node, result);
    }
    // clang-format on
    return result;
  }

  View view_of(Id id) const {
    const Node& node = graph_.nodes[id];
    if (!node.is_constant()) return views_[id];
    return {node.type, nothing, node.data.get(), dense_placement(node.shape)};
  }

  View operand(const Node& node, std::size_t position) const {
    return view_of(node.operands[position]);
  }

  View allocate(Type type, const Shape& shape) {
    made_.buffers.push_back({type, count_of(shape)});
    ready_.push_back(0);
    return {type, static_cast<int>(ready_.size()) - 1, nullptr, dense_placement(shape)};
  }

  Step& add(Action action, const View& target, const Shape& shape, std::vector<Access> operands,
            bool is_early = false) {
    const std::size_t time = is_early ? ready_[operands[0].buffer] : times_.size();
    times_.push_back(time);
    if (target.buffer != nothing) ready_[target.buffer] = std::max(ready_[target.buffer], time);
    return made_.steps.emplace_back(
        Step{action, count_of(shape), target.access(), std::move(operands)});
  }

  void sort_by_time() {
    Indices order = sequence(static_cast<Index>(times_.size()));
    std::stable_sort(order.begin(), order.end(),
                     [&](Index a, Index b) { return times_[a] < times_[b]; });
    std::vector<Step> sorted;
    for (const Index which : order) sorted.push_back(std::move(made_.steps[which]));
    made_.steps = std::move(sorted);
  }

  View reshape(const Node& node) {
    const View source = operand(node, 0);
    if (std::optional<Placement> view = source.placement.reshaped(node.shape)) {
      return source.as(std::move(*view));
    }
    View dense = allocate(node.type, node.shape);
    add(Action::copy, dense, node.shape, {source.access()});
    return dense;
  }

  void join(const Node& node, const View& result) {
    // The states of a recurrent layer join its history as they come, and so need not all be kept.
    const bool is_history = node.operands.size() > 4;
    for (const auto& [which, sources, targets] : split_join(graph_, node)) {
      const View part = operand(node, which).taken(node.axis, sources);
      add(Action::copy, result.taken(node.axis, targets), part.placement.shape(), {part.access()},
          is_history && part.buffer != nothing);
    }
  }

  void pointwise(Action action, const Node& node, const View& result) {
    std::vector<Access> operands;
    for (const Id id : node.operands)
      operands.push_back(view_of(id).broadcast(node.shape).access());
    add(action, result, node.shape, std::move(operands)).function = node.function;
  }

  void lookup(const Node& node, const View& result) {
    add(Action::lookup, result, node.shape,
        {operand(node, 0).access(node.axis, node.shape),
         operand(node, 1).broadcast(node.shape).access()})
        .depth = graph_.operand(node, 0).shape[node.axis];
  }

  void accumulate(const Node& node, const View& result) {
    const Shape chains = with_extent(node.shape, node.axis, 1);
    Step& step = add(node.primitive == Primitive::scan ? Action::scan : Action::reduce, result,
                     chains, {operand(node, 0).access(node.axis, chains)});
    step.target = result.access(node.axis, chains);
    step.function = node.function;
    step.depth = graph_.operand(node, 0).shape[node.axis];
  }

  void product(const Node& node, const View& result) {
    const int m_axis = node.rank() - 2;
    const int n_axis = node.rank() - 1;
    const Index depth = graph_.operand(node, 0).shape[n_axis];
    const View start = operand(node, 2).broadcast(node.shape);
    if (depth == 0) {
      add(Action::copy, result, node.shape, {start.access()});
      return;
    }
    const View left = operand(node, 0);
    const View right = operand(node, 1);
    const bool swaps = left.constant != nullptr;
    const View& weights = swaps ? left : right;
    // Many small matrices, as in a convolution of each channel by itself, share too little.
    const bool is_layer = (left.constant != nullptr) != (right.constant != nullptr) &&
                          (count_of(weights.placement.shape(), 0, m_axis) == 1 ||
                           node.shape[swaps ? m_axis : n_axis] >= 16);
    if (is_layer) return add_layers(swaps ? right : left, weights, start, result, swaps);
    add(Action::product, result, node.shape,
        {left.access(n_axis, node.shape), right.access(m_axis, node.shape), start.access()})
        .depth = depth;
  }

  /// One for each matrix of `weights`. With `swaps`, they were the product's left operand.
  void add_layers(const View& values, const View& weights, const View& start, const View& result,
                  bool swaps) {
    const Shape shape = result.placement.shape();
    const auto rank = static_cast<int>(shape.size());
    for (int axis = 0; axis < rank - 2; ++axis) {
      if (weights.placement.axes[axis].size() == 1) continue;
      for (Index which = 0; which < shape[axis]; ++which) {
        const auto part = [&](const View& of) {
          return of.taken(axis, {of.placement.axes[axis].size() == 1 ? 0 : which});
        };
        add_layers(part(values), part(weights), part(start), part(result), swaps);
      }
      return;
    }
    const int n_axis = rank - (swaps ? 2 : 1);
    const int m_axis = rank - (swaps ? 1 : 2);
    Step& step = add(Action::layer, result, shape,
                     {values.access(n_axis, with_extent(shape, n_axis, 1)),
                      weights.access(m_axis, with_extent(Shape(rank, 1), n_axis, shape[n_axis])),
                      start.access()});
    step.depth = weights.placement.shape()[m_axis];
    step.width = shape[n_axis];
    step.inner = swaps ? shape[m_axis] : 1;
  }

  const Graph& graph_;
  std::vector<View> views_;
  std::vector<int> uses_;
  Steps made_;
  std::vector<std::size_t> times_;  // of each step
  std::vector<std::size_t> ready_;  // for each buffer, the time of its last writer
};

}  // namespace

std::optional<std::uint64_t> bits_of_only_value(const Access& access) {
  if (access.constant == nullptr || !access.map.is_one_place() || !access.along.is_one_place()) {
    return std::nullopt;
  }
  std::uint64_t bits = 0;
  const Index size = size_of(access.type);
  std::memcpy(&bits, access.constant->data() + access.map.base * size, size);
  return bits;
}

std::optional<std::uint64_t> bits_of_exact_inverse(const Step& step) {
  const Type type = step.target.type;
  if (step.action != Action::map || step.function != Function::divide || type == Type::int64) {
    return std::nullopt;
  }
  const std::optional<std::uint64_t> bits = bits_of_only_value(step.operands[1]);
  const int fraction_bits = type == Type::float32 ? 23 : 52;
  const std::uint64_t twice_the_bias = type == Type::float32 ? 254 : 2046;
  const std::uint64_t exponent = bits.value_or(0) >> fraction_bits;
  // Both it and its inverse are positive and normal.
  if (bits != exponent << fraction_bits || exponent == 0 || exponent >= twice_the_bias) {
    return std::nullopt;
  }
  return (twice_the_bias - exponent) << fraction_bits;
}

Steps steps_of(const Graph& graph) { return StepMaker(graph).run(); }

}  // namespace viewbridge::network::gpu
