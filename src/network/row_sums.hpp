// Runs a model in which some outputs are sums over the rows, as is an adjoint's gradient of an
// input that all the rows share. One network gives each row's term, and another adds them in pairs.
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
  class Call;

  /// The networks for one summed output.
  struct Sum {
    Sum(const std::string& name, const Signature& signature, std::size_t which,
        int most_vector_bytes);

    std::size_t output;
    /// Of two flat arrays, so that no number of rows needs a plan or a kernel of its own.
    Network add;
    /// From the one term that is left, or from none, to the output.
    Network store;
  };

  Signature signature_;
  /// Each summed output has one more axis in front, for the rows.
  Network terms_;
  std::deque<Sum> sums_;
};

}  // namespace viewbridge::network
