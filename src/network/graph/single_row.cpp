// A graph of one row can be run for each row in turn, whatever it does. What remains is to find
// where the outputs have their rows, and to notice a graph that was meant to combine them.
#include <algorithm>

#include "network/graph/rows.hpp"
#include "network/graph/shapes.hpp"

namespace viewbridge::network {
namespace {

/// The axis of extent 1 that has as many elements after it, or `no_axis` if the row was merged.
int row_axis_after_reshape(const Shape& from, int axis, const Shape& to) {
  if (axis == no_axis) return no_axis;
  const auto rank = static_cast<int>(to.size());
  const Index after = count_of(from, axis, static_cast<int>(from.size()));
  int ones_before = 0;
  while (ones_before < axis && from[axis - 1 - ones_before] == 1) ++ones_before;
  int found = no_axis;
  for (int candidate = 0; candidate < rank && ones_before >= 0; ++candidate) {
    if (to[candidate] != 1 || count_of(to, candidate, rank) != after) continue;
    found = candidate;
    --ones_before;
  }
  return found;
}

bool combines_along(const Node& node, std::size_t place, int axis) {
  if (node.primitive == Primitive::product) {
    return place < 2 && axis == node.rank() - 1 - static_cast<int>(place);
  }
  if (node.primitive == Primitive::lookup) return place == 0 && axis == node.axis;
  return axis == node.axis &&
         (node.primitive == Primitive::reduce || node.primitive == Primitive::scan);
}

}  // namespace

std::optional<RowGraph> follow_single_row(const Graph& graph, const std::vector<int>& input_axes) {
  std::vector<int> axes = input_axes;
  for (std::size_t id = axes.size(); id < graph.nodes.size(); ++id) {
    const Node& node = graph.nodes[id];
    int axis = no_axis;
    for (std::size_t place = 0; place < node.operands.size(); ++place) {
      const int given = axes[node.operands[place]];
      if (given == no_axis) continue;
      if (combines_along(node, place, given) || (axis != no_axis && axis != given)) return {};
      axis = given;
    }
    if (node.primitive == Primitive::reshape) {
      axis = row_axis_after_reshape(graph.operand(node, 0).shape, axis, node.shape);
    } else if (node.primitive == Primitive::gather && axis == node.axis) {
      axis = no_axis;  // an assignment to a slice, which merges the row with other axes
    } else if (node.primitive == Primitive::arrange && axis != no_axis) {
      const auto found = std::find(node.indices.begin(), node.indices.end(), axis);
      axis = found == node.indices.end() ? no_axis : static_cast<int>(found - node.indices.begin());
    }
    if (axis != no_axis && node.shape[axis] != 1) return {};
    axes.push_back(axis);
  }
  RowGraph row{graph, {}};
  for (const Id id : graph.outputs) {
    const Shape& shape = graph.nodes[id].shape;
    const auto first_one = std::find(shape.begin(), shape.end(), 1);
    if (first_one == shape.end()) return {};
    row.output_axes.push_back(axes[id] != no_axis ? axes[id]
                                                  : static_cast<int>(first_one - shape.begin()));
  }
  return row;
}

}  // namespace viewbridge::network
