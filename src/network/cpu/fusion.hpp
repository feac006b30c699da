// Decides which nodes run as part of another's step.
#pragma once

#include "network/cpu/steps.hpp"

namespace viewbridge::network::cpu {

struct Fusion {
  /// How often each node is an operand or an output.
  std::vector<int> uses;
  /// A map that is computed a chunk at a time, within the step of the one map that uses it.
  std::vector<bool> is_inlined;
  /// A product with constant weights, whose one use is maximum(it, 0).
  std::vector<bool> is_rectified;
};

Fusion find_fusion(const Graph& graph);

/// Whether the step has only arithmetic, and an operand that would otherwise be gathered first.
bool gains_from_registers(const PointwiseStep& step);

}  // namespace viewbridge::network::cpu
