// What a tangent and an adjoint share: a copy of the graph, and the slopes of its functions.
#pragma once

#include "network/graph/algebra.hpp"
#include "network/graph/derivatives.hpp"

namespace viewbridge::network {

/// The start of a derivative's graph. Each Id is one of the original graph.
class Primal {
 public:
  /// After its inputs, the new graph has one more like each of the nodes `seeded`.
  Primal(const Graph& graph, const Varied& inputs, const std::vector<Id>& seeded);
  Primal(const Primal&) = delete;
  Primal& operator=(const Primal&) = delete;

  Builder& builder() { return builder_; }
  const Values& seeds() const { return seeds_; }
  Value operator[](Id id) const { return values_[id]; }

  /// Whether a derivative flows from the varied inputs to the node, or through its operand.
  bool varies(Id id) const { return varies_[id]; }
  bool varies_with(const Node& node, std::size_t place) const;

  /// `seed` times the slope of a map with respect to an operand, element by element.
  Value through_map(Id id, std::size_t place, Value seed) const;

  /// The node whose elements a reduction combines, which may be over several axes.
  Id reduced_by(Id id) const;
  /// `seed` times the slope of a reduction with respect to each of those elements.
  Value through_reduction(Id id, Value seed) const;

 private:
  const Graph& graph_;
  Builder builder_;
  Values values_;
  Values seeds_;
  std::vector<bool> varies_;
};

/// Those of `ids` that are varied.
std::vector<Id> varied_among(const std::vector<Id>& ids, const Varied& varied);
std::vector<Id> varied_inputs(const Varied& inputs);

/// Either may be nothing, which stands for zero.
Value sum_of(Value a, Value b);

/// Undoes a broadcast from `shape`, which has the rank of `x`.
Value sum_to(Value x, const Shape& shape);

}  // namespace viewbridge::network
