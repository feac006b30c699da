// A model as a list of a few primitives, with every extent known. Back ends know nothing else.
#pragma once

#include <viewbridge/math/functions.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "network/graph/shapes.hpp"

namespace viewbridge::network {

namespace math {
inline constexpr double infinity = __builtin_huge_val();
inline constexpr double not_a_number = __builtin_nan("");
}  // namespace math

using Bytes = std::vector<std::byte>;

/// A bool is a float32 that is 0 or 1, and an int32 is an int64.
enum class Type : std::uint8_t { float32, float64, int64 };

constexpr Index size_of(Type type) { return type == Type::float32 ? 4 : 8; }

/// Calls `action` with a zero of that type.
template <class Action>
decltype(auto) with_type(Type type, const Action& action) {
  if (type == Type::float32) return action(float{});
  if (type == Type::float64) return action(double{});
  return action(Index{});
}

/// But for `reshape` and `arrange`, operands have the rank of the result. Where one is said to
/// broadcast, any of its extents may be 1.
enum class Primitive : std::uint8_t {
  input,
  /// `data`, in row-major order.
  constant,
  /// The same elements in row-major order.
  reshape,
  /// Axis i is the operand's axis `indices[i]`, which broadcasts, or a new one for -1. The axes
  /// left out have extent 1.
  arrange,
  /// Joins the operands along `axis`, and takes the slices `indices` of that.
  gather,
  /// result[.., i, ..] = first[.., second[.., i, ..], ..] along `axis`. Both broadcast. A negative
  /// index counts from the end, and one out of range is an error.
  lookup,
  /// To `type`.
  convert,
  /// `function` of each element. The operands broadcast.
  map,
  /// Combines along `axis` with `function`, from the first element to the last, into extent 1.
  reduce,
  /// The same, and keeps each partial result.
  scan,
  /// result[.., m, n] starts from third[.., m, n], and takes fma(first[.., m, k], second[.., k, n])
  /// for each k in turn. The third broadcasts, and so do the leading axes of the others.
  product,
};

/// What a derivative does where the function has none, which its operator decides. Each follows
/// PyTorch's rule for that operator. Back ends ignore it.
enum class Kink : std::uint8_t {
  /// The operands or the elements that tie for an extreme share equally, and abs has slope 0 at 0.
  usual,
  /// The second operand of a maximum or a minimum is a constant, and the slope at it is 0.
  bound,
  /// The same, for maximum(x, 0).
  rectifier,
  /// The first element that ties for an extreme takes all.
  first,
  /// The operand is the same extreme along other axes, and all its elements share equally.
  joint,
  /// An abs has slope -1 at 0. An expm1 is not used above 0, where its slope might overflow.
  left,
  /// A sqrt has slope 0 at 0.
  norm,
  /// The slope is 0 everywhere.
  flat,
};

/// A node's position in its graph.
using Id = std::int32_t;

// NOLINTBEGIN(readability-redundant-member-init): without them, GCC warns of fields left out
struct Node {
  Primitive primitive = Primitive::input;
  Type type = Type::float32;
  Shape shape{};
  std::vector<Id> operands{};
  int axis = 0;
  Function function = Function::add;
  Indices indices{};
  std::shared_ptr<const Bytes> data{};
  Kink kink = Kink::usual;

  int rank() const { return static_cast<int>(shape.size()); }
  bool is_constant() const { return primitive == Primitive::constant; }
  template <class Number>
  const Number* values() const {
    return reinterpret_cast<const Number*>(data->data());
  }
};

// NOLINTEND(readability-redundant-member-init)

/// The inputs are the first nodes, and each node comes after its operands.
struct Graph {
  std::vector<Node> nodes;
  std::vector<Id> outputs;
  int input_count = 0;

  const Node& operand(const Node& node, std::size_t position) const {
    return nodes[node.operands[position]];
  }
};

bool operator==(const Node& a, const Node& b);
bool operator==(const Graph& a, const Graph& b);

/// Without the nodes that no output needs, but with every input.
Graph pruned(Graph graph);

/// The multiply-adds of the products, and one operation for each other element that is computed.
Index count_operations(const Graph& graph);

}  // namespace viewbridge::network
