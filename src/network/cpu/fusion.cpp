#include "network/cpu/fusion.hpp"

#include <algorithm>

namespace viewbridge::network::cpu {
namespace {

bool is_rectified_layer(const Graph& graph, const Node& map) {
  if (map.function != Function::maximum) return false;
  const Node& sum = graph.operand(map, 0);
  const Node& floor = graph.operand(map, 1);
  return sum.primitive == Primitive::product && floor.is_constant() &&
         *floor.data == Bytes(size_of(map.type)) &&
         (graph.operand(sum, 0).is_constant() || graph.operand(sum, 1).is_constant());
}

}  // namespace

Fusion find_fusion(const Graph& graph) {
  const std::size_t count = graph.nodes.size();
  Fusion fusion{std::vector<int>(count), std::vector<bool>(count), std::vector<bool>(count)};
  for (const Node& node : graph.nodes) {
    for (const Id operand : node.operands) ++fusion.uses[operand];
  }
  for (const Id output : graph.outputs) ++fusion.uses[output];

  // Of the step that each map would have.
  std::vector<int> operands(count);
  std::vector<int> instructions(count);
  for (std::size_t id = 0; id < count; ++id) {
    const Node& node = graph.nodes[id];
    if (node.primitive != Primitive::map) continue;
    if (fusion.uses[node.operands[0]] == 1 && is_rectified_layer(graph, node)) {
      fusion.is_rectified[node.operands[0]] = true;
      continue;
    }
    operands[id] = static_cast<int>(node.operands.size());
    instructions[id] = 1;
    for (const Id operand : node.operands) {
      if (instructions[operand] == 0 || fusion.uses[operand] != 1 ||
          graph.nodes[operand].shape != node.shape ||
          operands[id] - 1 + operands[operand] > PointwiseStep::most_operands ||
          instructions[id] + instructions[operand] > PointwiseStep::most_instructions) {
        continue;
      }
      fusion.is_inlined[operand] = true;
      operands[id] += operands[operand] - 1;
      instructions[id] += instructions[operand];
    }
  }
  return fusion;
}

bool gains_from_registers(const PointwiseStep& step) {
  const auto is_arithmetic = [](const PointwiseStep::Instruction& instruction) {
    const Function function = instruction.function;
    return function == Function::add || function == Function::subtract ||
           function == Function::multiply || function == Function::negate;
  };
  const auto is_gathered = [](const Access& operand) {
    return operand.pattern == Access::scattered ||
           (operand.pattern == Access::contiguous && operand.constant != nullptr);
  };
  return step.inner % PointwiseStep::elements_in_registers == 0 &&
         std::all_of(step.instructions, step.instructions + step.instruction_count,
                     is_arithmetic) &&
         std::any_of(step.operands, step.operands + step.operand_count, is_gathered);
}

}  // namespace viewbridge::network::cpu
