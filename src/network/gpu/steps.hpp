// A graph as steps that each fill a buffer, or a part of one. Views have become index maps.
#pragma once

#include "network/gpu/index_map.hpp"

namespace viewbridge::network::gpu {

/// A position in `Steps::buffers` or in `Steps::steps`, or none.
inline constexpr int nothing = -1;

/// One row's elements of a value, in row-major order.
struct Buffer {
  Type type;
  Index count;
};

/// Element e of a step is at `map(e)`, and its term k is `along(k)` further.
struct Access {
  Type type = Type::float32;
  int buffer = nothing;
  const Bytes* constant = nullptr;
  IndexMap map;
  IndexMap along;
};

/// The bits of a constant that is one number for the whole step.
std::optional<std::uint64_t> bits_of_only_value(const Access& access);

enum class Action : std::uint8_t {
  load,
  store,
  copy,
  convert,
  map,
  /// The operands are the table and the indices.
  lookup,
  reduce,
  scan,
  /// The operands are the left, the right and the start.
  product,
  /// The same with one constant matrix on the right. The left's map counts the i, and the right's
  /// the n, of sum (i, n), which is element `(i / inner * width + n) * inner + i % inner`.
  layer,
};

struct Step {
  Action action = Action::copy;
  Index count = 0;
  Access target;
  std::vector<Access> operands;
  Function function = Function::add;
  /// Of the field that is loaded or stored.
  int position = 0;
  /// The number of terms.
  Index depth = 1;
  Index width = 1;
  Index inner = 1;
};

/// For a division of reals by one power of two: the bits of the factor that gives the same result.
std::optional<std::uint64_t> bits_of_exact_inverse(const Step& step);

struct Steps {
  /// Of the inputs, and then of the outputs.
  std::vector<Shape> fields;
  std::vector<Buffer> buffers;
  /// Each comes after those that write its operands, and the stores come last.
  std::vector<Step> steps;
};

/// They point to the graph's constants.
Steps steps_of(const Graph& graph);

}  // namespace viewbridge::network::gpu
