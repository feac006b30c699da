// The body of one generated function: calls of the steps in include/viewbridge/kernel/.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "network/graph/graph.hpp"
#include "network/header/weights.hpp"

namespace viewbridge::network::header {

/// In place of a buffer's number.
inline constexpr int in_weights = -1;

struct Operand {
  Type type;
  int buffer;
  Index offset;
  /// Empty for consecutive elements, or a function of kernel/operands.hpp.
  std::string pattern;
  /// For "picked".
  Index table;
};

struct Step {
  /// With an @ for each operand.
  std::string call;
  std::vector<Operand> operands;
  /// Whether the result, which is the first operand, may take another's place.
  bool is_pointwise;
};

struct Buffer {
  Type type;
  Index count;
};

struct Routine {
  std::vector<Buffer> buffers;
  std::vector<Step> steps;
  /// The steps from here on run once for each of the Jacobian's columns.
  std::size_t first_repeated = 0;
  Index columns = 0;
};

/// `graph` takes `input_count` inputs and gives `output_count` outputs. Any further ones are
/// tangents, which the routine turns into a Jacobian.
Routine translate(const Graph& graph, int input_count, int output_count, Weights& weights);

/// The elements of each Type that a row needs.
using MemoryCounts = std::array<Index, 3>;

/// Gives each buffer a place, and adds that to the operands' offsets.
MemoryCounts lay_out(Routine& routine);

/// Its statements, with a loop wherever they repeat.
std::string listing_of(const Routine& routine, Weights& weights);

/// "1, 8, 64"
std::string joined(const Indices& numbers);

}  // namespace viewbridge::network::header
