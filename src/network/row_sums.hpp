// Runs a model in which some outputs are sums over the rows, as is an adjoint's gradient of an
// input that all the rows share. One network gives each row's term, and another adds the terms.
#pragma once

#include <deque>

#include "network/graph_source.hpp"
#include "network/network.hpp"

namespace viewbridge::network {

class RowSums {
 public:
  static bool are_needed(const GraphSource& source);

  RowSums(const std::string& name, const SharedSource& source, int most_vector_bytes);

  /// As those of Network.
  void describe_outputs(Arrays inputs, vb_array* outputs) const;
  void run(Arrays inputs, Arrays outputs, const Threads& threads, std::int32_t device) const;
  void report_faults() const;

 private:
  bool is_summed(std::size_t which) const { return outputs_[which].row_axis == no_axis; }
  void check_sum(std::size_t which, const vb_array& terms, Arrays outputs) const;

  std::vector<Parameter> outputs_;
  /// Each summed output has one more axis in front, for the rows.
  Network terms_;
  std::deque<Network> totals_;  // for each summed output
};

}  // namespace viewbridge::network
