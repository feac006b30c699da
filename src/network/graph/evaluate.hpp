// The plainest statement of what each primitive computes. It folds constants at load.
#pragma once

#include "network/graph/graph.hpp"

namespace viewbridge::network {

/// Every operand of `node` is a constant of `graph`.
std::shared_ptr<const Bytes> evaluate(const Graph& graph, const Node& node);

/// Which of the operands of a gather holds slice `index` of their join, and where.
class JoinedAxis {
 public:
  struct Slice {
    std::size_t operand;
    Index index;
  };

  JoinedAxis(const Graph& graph, const Node& gather);
  Slice operator[](Index index) const;

 private:
  Indices starts_;
};

/// What one operand gives to a gather: its slices `sources` become the result's slices `targets`.
struct JoinedPart {
  std::size_t operand;
  Indices sources;
  Indices targets;
};

/// In the order of the operands, without those that give nothing.
std::vector<JoinedPart> split_join(const Graph& graph, const Node& gather);

}  // namespace viewbridge::network
