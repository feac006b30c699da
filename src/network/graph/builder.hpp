// Makes a graph. Each primitive checks its operands here, and is folded if they are all constants.
#pragma once

#include "network/graph/graph.hpp"

namespace viewbridge::network {

class Builder;

/// A node of a graph that is being built, or nothing.
class Value {
 public:
  Value() = default;
  Value(Builder& builder, Id id) : builder_(&builder), id_(id) {}

  explicit operator bool() const { return builder_ != nullptr; }
  Builder& builder() const;
  Id id() const { return id_; }
  /// Valid until the next node is added.
  const Node& node() const;

  Type type() const { return node().type; }
  Shape shape() const { return node().shape; }
  int rank() const { return node().rank(); }
  /// A negative `axis` counts from the end.
  Index extent(Index axis) const;
  bool is_constant() const { return node().is_constant(); }

 private:
  Builder* builder_ = nullptr;
  Id id_ = 0;
};

using Values = std::vector<Value>;

class Builder {
 public:
  /// `given_bytes` are those of the weights and the arguments, which the limits grow with.
  explicit Builder(Index given_bytes, bool marks_picks = false);

  /// Inputs come first.
  Value input(Type type, const Shape& shape);
  Value constant(Type type, const Shape& shape, std::shared_ptr<const Bytes> data);
  Value constant(Type type, const Shape& shape, const std::vector<double>& values);
  Value integers(const Shape& shape, const Indices& values);
  Value add(Node node);
  /// Gives its rule for derivatives to the node that was added last.
  Value mark(Value latest, Kink kink);

  /// Counts memory or work against the limits, before it is spent.
  void charge(Index bytes);
  void count_step();

  /// Notes a number that steered the lowering in a way that the graph may not show, such as an
  /// extent that a slice was clipped to. If it changes with the number of rows, then graphs for a
  /// few rows say nothing about many.
  void note_decision(Index number) { decisions_.push_back(number); }
  const Indices& decisions() const { return decisions_; }

  /// A choice along an axis of extent 1 leaves no node, and so x - x[0] would look like x - x. With
  /// `marks_picks`, this adds a gather for it, which is one more output if nothing is chosen.
  Value mark_pick(Value x, int axis, bool is_empty = false);

  const Graph& graph() const { return graph_; }
  Graph finish(const Values& outputs);

 private:
  void fold(Node& node);
  void note_comparison(const Node& node);

  Graph graph_;
  Index allowed_bytes_;
  Index spent_bytes_ = 0;
  Index steps_ = 0;
  Indices decisions_;
  bool marks_picks_;
  Values empty_picks_;
};

// The primitives, as graph.hpp defines them. Operands that broadcast may have fewer axes.

Value reshape(Value x, const Shape& shape);
Value arrange(Value x, const Indices& axes, const Shape& shape);
Value gather(const Values& sources, int axis, Indices indices);
Value lookup(Value table, int axis, Value indices);
Value convert(Value x, Type type);
Value map(Function function, Values operands);
Value reduce(Function function, Value x, int axis);
Value scan(Function function, Value x, int axis);
Value product(Value left, Value right, Value start);

inline Value with_kink(Kink kink, Value latest) { return latest.builder().mark(latest, kink); }

/// With new axes of extent 1 in front.
Value with_rank(Value x, int rank);

}  // namespace viewbridge::network
