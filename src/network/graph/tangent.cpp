// Forward mode. The tangent of a node has its shape.
#include "network/graph/derivatives.hpp"
#include "network/graph/primal.hpp"

namespace viewbridge::network {
namespace {

class Tangents {
 public:
  Tangents(const Graph& graph, const Primal& primal, const std::vector<Id>& seeded)
      : graph_(graph), primal_(primal), tangents_(graph.nodes.size()) {
    for (std::size_t which = 0; which < seeded.size(); ++which)
      tangents_[seeded[which]] = primal.seeds()[which];
    for (Id id = graph.input_count; id < static_cast<Id>(graph.nodes.size()); ++id) {
      if (primal.varies(id)) tangents_[id] = broadcast_to(derive(id), graph.nodes[id].shape);
    }
  }

  Value of(Id id) const {
    return tangents_[id] ? tangents_[id] : filled(primal_[id], graph_.nodes[id].shape, 0);
  }

 private:
  Value derive(Id id) const {
    const Node& node = graph_.nodes[id];
    const Value first = tangents_[node.operands[0]];
    switch (node.primitive) {
      case Primitive::reshape:
        return reshape(first, node.shape);
      case Primitive::arrange:
        return arrange(first, node.indices, node.shape);
      case Primitive::gather: {
        Values sources;
        for (const Id operand : node.operands) sources.push_back(of(operand));
        return gather(sources, node.axis, node.indices);
      }
      case Primitive::lookup:
        return lookup(first, node.axis, primal_[node.operands[1]]);
      case Primitive::convert:
        return convert(first, node.type);
      case Primitive::reduce:
        return sum_to(primal_.through_reduction(id, of(primal_.reduced_by(id))), node.shape);
      case Primitive::scan:
        return scan(Function::add, first, node.axis);
      case Primitive::product:
        return derive_product(node);
      default:
        return derive_map(id);
    }
  }

  Value derive_map(Id id) const {
    const Node& node = graph_.nodes[id];
    if (node.function == Function::select) {
      const Value chosen = of(node.operands[1]);
      return select(primal_[node.operands[0]], chosen, of(node.operands[2]));
    }
    Value sum;
    for (std::size_t place = 0; place < node.operands.size(); ++place) {
      if (!primal_.varies_with(node, place)) continue;
      sum = sum_of(sum, primal_.through_map(id, place, tangents_[node.operands[place]]));
    }
    return sum;
  }

  Value derive_product(const Node& node) const {
    const Id left = node.operands[0];
    const Id right = node.operands[1];
    const Value start = tangents_[node.operands[2]];
    Value sum = start ? start : number(primal_[left], 0);
    if (tangents_[left]) sum = product(tangents_[left], primal_[right], sum);
    if (tangents_[right]) sum = product(primal_[left], tangents_[right], sum);
    return sum;
  }

  const Graph& graph_;
  const Primal& primal_;
  Values tangents_;  // nothing for a node that does not vary
};

Graph tangent_after(const std::vector<Id>& values, const Graph& graph, const Varied& inputs,
                    const Varied& outputs) {
  const std::vector<Id> seeded = varied_inputs(inputs);
  Primal primal(graph, inputs, seeded);
  const Tangents tangents(graph, primal, seeded);
  Values results;
  for (const Id id : values) results.push_back(primal[id]);
  for (const Id id : varied_among(graph.outputs, outputs)) results.push_back(tangents.of(id));
  return primal.builder().finish(results);
}

}  // namespace

Graph tangent(const Graph& graph, const Varied& inputs, const Varied& outputs) {
  return tangent_after({}, graph, inputs, outputs);
}

Graph value_and_tangent(const Graph& graph, const Varied& inputs, const Varied& outputs) {
  return tangent_after(graph.outputs, graph, inputs, outputs);
}

}  // namespace viewbridge::network
