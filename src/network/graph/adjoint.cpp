// Reverse mode. The weight of a node is the gradient with respect to it, in its shape.
#include <map>
#include <utility>

#include "network/graph/derivatives.hpp"
#include "network/graph/evaluate.hpp"
#include "network/graph/primal.hpp"
#include "network/graph/scatter_sum.hpp"

namespace viewbridge::network {
namespace {

class Weights {
 public:
  Weights(const Graph& graph, const Primal& primal)
      : graph_(graph), primal_(primal), terms_(graph.nodes.size()) {}

  /// `term` has the node's shape, or one that the node was broadcast to.
  void add(Id id, Value term) {
    terms_[id].whole = sum_of(terms_[id].whole, sum_to(term, graph_.nodes[id].shape));
  }

  void propagate() {
    for (Id id = static_cast<Id>(graph_.nodes.size()) - 1; id >= graph_.input_count; --id) {
      const Value weight = primal_.varies(id) ? total(id) : Value();
      if (weight) pass_back(id, weight);
    }
  }

  /// Nothing for zero. All of the node's users have passed their terms back.
  Value total(Id id) {
    const Terms terms = std::exchange(terms_[id], {});
    Value sum = terms.whole;
    for (const auto& [axis, slices] : terms.by_axis) {
      const Index extent = graph_.nodes[id].shape[axis];
      sum = sum_of(sum, scatter_sum(slices.parts, axis, slices.targets, extent));
    }
    return sum;
  }

 private:
  /// These are summed once, since padding each step of a sequence to its length is quadratic.
  struct Slices {
    Values parts;
    Indices targets;
  };

  struct Terms {
    Value whole;
    std::map<int, Slices> by_axis;
  };

  void pass_back(Id id, Value weight) {
    const Node& node = graph_.nodes[id];
    const Id first = node.operands[0];
    const Node& operand = graph_.nodes[first];
    switch (node.primitive) {
      case Primitive::reshape:
        return add(first, reshape(weight, operand.shape));
      case Primitive::arrange:
        return add(first, unarranged(node, weight));
      case Primitive::gather:
        return through_gather(node, weight);
      case Primitive::lookup:
        return add(first, lookup_sum(weight, node.axis, primal_[node.operands[1]], operand.shape));
      case Primitive::convert:
        return add(first, convert(weight, operand.type));
      case Primitive::reduce: {
        const Id source = primal_.reduced_by(id);
        const Value term = primal_.through_reduction(id, weight);
        return add(source, broadcast_to(term, graph_.nodes[source].shape));
      }
      case Primitive::scan: {
        const Index extent = node.shape[node.axis];
        const auto reversed = [&](Value x) { return slice(x, node.axis, extent - 1, extent, -1); };
        return add(first, reversed(scan(Function::add, reversed(weight), node.axis)));
      }
      case Primitive::product:
        return through_product(node, weight);
      default:
        for (std::size_t place = 0; place < node.operands.size(); ++place) {
          if (!primal_.varies_with(node, place)) continue;
          add(node.operands[place], primal_.through_map(id, place, weight));
        }
    }
  }

  Value unarranged(const Node& node, Value weight) const {
    const Shape& shape = graph_.operand(node, 0).shape;
    Shape summed;
    Indices axes(shape.size(), -1);
    for (const Index source : node.indices) {
      if (source >= 0) axes[source] = static_cast<Index>(summed.size());
      summed.push_back(source < 0 ? 1 : shape[source]);
    }
    return arrange(sum_to(weight, summed), axes, shape);
  }

  void through_gather(const Node& node, Value weight) {
    for (JoinedPart& part : split_join(graph_, node)) {
      if (!primal_.varies_with(node, part.operand)) continue;
      Slices& slices = terms_[node.operands[part.operand]].by_axis[node.axis];
      slices.parts.push_back(gather({weight}, node.axis, std::move(part.targets)));
      slices.targets.insert(slices.targets.end(), part.sources.begin(), part.sources.end());
    }
  }

  void through_product(const Node& node, Value weight) {
    const Id left = node.operands[0];
    const Id right = node.operands[1];
    if (primal_.varies(left)) add(left, matmul(weight, transposed(right)));
    if (primal_.varies(right)) add(right, matmul(transposed(left), weight));
    if (primal_.varies(node.operands[2])) add(node.operands[2], weight);
  }

  /// The steps of an unrolled loop share one copy of their weights.
  Value transposed(Id id) {
    const Node& node = graph_.nodes[id];
    if (!node.is_constant()) return move_axis(primal_[id], -1, -2);
    Value& copy = transposes_[{node.data.get(), node.shape}];
    if (!copy) copy = move_axis(primal_[id], -1, -2);
    return copy;
  }

  const Graph& graph_;
  const Primal& primal_;
  std::vector<Terms> terms_;
  std::map<std::pair<const Bytes*, Shape>, Value> transposes_;
};

}  // namespace

Graph adjoint(const Graph& graph, const Varied& inputs, const Varied& outputs) {
  const std::vector<Id> seeded = varied_among(graph.outputs, outputs);
  Primal primal(graph, inputs, seeded);
  Weights weights(graph, primal);
  for (std::size_t which = 0; which < seeded.size(); ++which)
    weights.add(seeded[which], primal.seeds()[which]);
  weights.propagate();
  Values gradients;
  for (const Id id : varied_inputs(inputs)) {
    const Value gradient = weights.total(id);
    gradients.push_back(gradient ? gradient : filled(primal[id], graph.nodes[id].shape, 0));
  }
  return primal.builder().finish(gradients);
}

}  // namespace viewbridge::network
