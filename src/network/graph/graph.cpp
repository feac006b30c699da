#include "network/graph/graph.hpp"

#include <cstring>
#include <tuple>

#include "network/graph/shapes.hpp"

namespace viewbridge::network {

bool operator==(const Node& a, const Node& b) {
  const auto fields = [](const Node& node) {
    return std::tie(node.primitive, node.type, node.shape, node.operands, node.axis, node.function,
                    node.indices, node.kink);
  };
  return fields(a) == fields(b) &&
         (a.data == b.data || a.data->empty() ||
          std::memcmp(a.data->data(), b.data->data(), a.data->size()) == 0);
}

bool operator==(const Graph& a, const Graph& b) {
  return a.outputs == b.outputs && a.nodes == b.nodes;
}

Graph pruned(Graph graph) {
  const auto count = static_cast<Id>(graph.nodes.size());
  std::vector<bool> is_needed(count);
  for (const Id output : graph.outputs) is_needed[output] = true;
  for (Id id = count - 1; id >= 0; --id) {
    if (!is_needed[id]) continue;
    for (const Id operand : graph.nodes[id].operands) is_needed[operand] = true;
  }
  Graph kept{{}, {}, graph.input_count};
  std::vector<Id> renamed(count);
  for (Id id = 0; id < count; ++id) {
    if (!is_needed[id] && id >= graph.input_count) continue;
    renamed[id] = static_cast<Id>(kept.nodes.size());
    kept.nodes.push_back(std::move(graph.nodes[id]));
    for (Id& operand : kept.nodes.back().operands) operand = renamed[operand];
  }
  for (const Id output : graph.outputs) kept.outputs.push_back(renamed[output]);
  return kept;
}

Index count_operations(const Graph& graph) {
  double total = 0;
  for (const Node& node : graph.nodes) {
    const auto elements = static_cast<double>(count_of(node.shape));
    if (node.primitive == Primitive::product) {
      total += elements * static_cast<double>(graph.operand(node, 0).shape.back());
    } else if (node.primitive == Primitive::reduce) {
      total += static_cast<double>(count_of(graph.operand(node, 0).shape));
    } else if (node.primitive == Primitive::map || node.primitive == Primitive::scan) {
      total += elements;
    }
  }
  return math::to_integer(total);
}

}  // namespace viewbridge::network
