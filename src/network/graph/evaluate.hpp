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

}  // namespace viewbridge::network
