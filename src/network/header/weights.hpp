// The one block of bytes that a generated header reads: constants, matrices and tables of offsets.
// Each function gives a place in elements of its type.
#pragma once

#include <map>
#include <memory>
#include <tuple>

#include "network/graph/graph.hpp"
#include "network/header/offsets.hpp"

namespace viewbridge::network::header {

class Weights {
 public:
  /// A small constant is stored anew for each use. Exporters merge constants that happen to be
  /// equal, such as untrained biases, and the layout must also suit the trained ones.
  Index add_constant(const Node& constant);

  /// As kernel/layer.hpp reads it. `constant` is `depth` x `width`, or the transpose of that.
  Index add_matrix(const Node& constant, Index depth, Index width, bool is_transposed);

  Index add_table(const Offsets& offsets);

  const Bytes& bytes() const { return bytes_; }
  /// They are part of the architecture.
  const std::map<Offsets, Index>& tables() const { return tables_; }

 private:
  /// Gives the first of `size` new zero bytes.
  Index extend(Index size, Index alignment);

  Bytes bytes_;
  std::map<std::tuple<std::shared_ptr<const Bytes>, Index, bool>, Index> shared_;
  std::map<Offsets, Index> tables_;
};

}  // namespace viewbridge::network::header
