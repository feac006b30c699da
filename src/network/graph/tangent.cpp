// Forward mode. For a Jacobian, each tangent has one more axis in front, for the directions.
#include "network/graph/derivatives.hpp"
#include "network/graph/primal.hpp"

namespace viewbridge::network {
namespace {

class Tangents {
 public:
  /// `directions` has the extent of the axis in front, or is empty.
  Tangents(const Graph& graph, const Primal& primal, Shape directions)
      : graph_(graph),
        primal_(primal),
        directions_(std::move(directions)),
        shift_(static_cast<int>(directions_.size())),
        tangents_(graph.nodes.size()) {}

  void propagate(const std::vector<Id>& inputs, const Values& seeds) {
    for (std::size_t which = 0; which < inputs.size(); ++which)
      tangents_[inputs[which]] = seeds[which];
    for (Id id = graph_.input_count; id < static_cast<Id>(graph_.nodes.size()); ++id) {
      if (primal_.varies(id)) tangents_[id] = broadcast_to(derive(id), shape_of(id));
    }
  }

  Shape shape_of(Id id) const {
    Shape shape = directions_;
    shape.insert(shape.end(), graph_.nodes[id].shape.begin(), graph_.nodes[id].shape.end());
    return shape;
  }

  Value of(Id id) const {
    return tangents_[id] ? tangents_[id] : filled(primal_[id], shape_of(id), 0);
  }

 private:
  Value derive(Id id) const {
    const Node& node = graph_.nodes[id];
    const Value first = tangents_[node.operands[0]];
    const int axis = node.axis + shift_;
    switch (node.primitive) {
      case Primitive::reshape:
        return reshape(first, shape_of(id));
      case Primitive::arrange: {
        Indices axes = sequence(shift_);
        for (const Index source : node.indices) axes.push_back(source < 0 ? -1 : source + shift_);
        return arrange(first, axes, shape_of(id));
      }
      case Primitive::gather: {
        Values sources;
        for (const Id operand : node.operands) sources.push_back(of(operand));
        return gather(sources, axis, node.indices);
      }
      case Primitive::lookup:
        return lookup(first, axis, with_rank(primal_[node.operands[1]], first.rank()));
      case Primitive::convert:
        return convert(first, node.type);
      case Primitive::reduce:
        return sum_to(primal_.through_reduction(id, of(primal_.reduced_by(id))), shape_of(id));
      case Primitive::scan:
        return scan(Function::add, first, axis);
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
  Shape directions_;
  int shift_;
  Values tangents_;  // nothing for a node that does not vary
};

/// The columns of an identity matrix of order `order`, from `first` on, in the shape `shape`.
Value unit_directions(Value like, Index order, Index first, const Shape& shape) {
  const Index columns = count_of(shape) / std::max<Index>(order, 1);
  like.builder().charge(count_of(shape) * 8);
  std::vector<double> units(count_of(shape));
  for (Index column = 0; column < columns; ++column) units[(first + column) * columns + column] = 1;
  return like.builder().constant(like.type(), shape, units);
}

}  // namespace

Graph tangent(const Graph& graph, const Varied& inputs, const Varied& outputs) {
  const std::vector<Id> seeded = varied_inputs(inputs);
  Primal primal(graph, inputs, seeded);
  Tangents tangents(graph, primal, {});
  tangents.propagate(seeded, primal.seeds());
  Values results;
  for (const Id id : varied_among(graph.outputs, outputs)) results.push_back(tangents.of(id));
  return primal.builder().finish(results);
}

Graph value_and_jacobian(const Graph& graph, const Varied& inputs, const Varied& outputs) {
  const std::vector<Id> seeded = varied_inputs(inputs);
  Index directions = 0;
  for (const Id id : seeded) directions += count_of(graph.nodes[id].shape);
  Primal primal(graph, inputs, {});
  Tangents tangents(graph, primal, {directions});
  Values seeds;
  Index first = 0;
  for (const Id id : seeded) {
    seeds.push_back(unit_directions(primal[id], directions, first, tangents.shape_of(id)));
    first += count_of(graph.nodes[id].shape);
  }
  tangents.propagate(seeded, seeds);

  Values blocks;
  for (const Id id : varied_among(graph.outputs, outputs)) {
    const Value block = reshape(tangents.of(id), {directions, count_of(graph.nodes[id].shape)});
    blocks.push_back(blocks.empty() ? block : convert(block, blocks[0].type()));
  }
  require(!blocks.empty(), "expected a real output to differentiate, got none.");
  Values results;
  for (const Id id : graph.outputs) results.push_back(primal[id]);
  results.push_back(transpose(concatenate(blocks, 1), {1, 0}));
  return primal.builder().finish(results);
}

}  // namespace viewbridge::network
