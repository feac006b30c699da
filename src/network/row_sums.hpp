// Runs a model in which some outputs are sums over the rows, as is an adjoint's gradient of an
// input that all the rows share. One network gives each row's term, and another adds them in pairs.
#pragma once

#include "network/graph_source.hpp"
#include "network/runnable.hpp"

namespace viewbridge::network {

class RowSums final : public Runnable {
 public:
  using Part = std::unique_ptr<const Runnable>;

  static bool are_needed(const GraphSource& source);

  RowSums(std::string name, const SharedSource& source,
          const std::function<Part(SharedSource)>& make_network);

  void describe_outputs(Arrays inputs, vb_array* outputs) const override;
  void run(Arrays inputs, Arrays outputs, const Threads& threads,
           const core::Place& gpu) const override;
  void report_faults() const override;

 private:
  class Call;

  /// The networks for one summed output.
  struct Sum {
    std::size_t output;
    /// Of two flat arrays, so that no number of rows needs a plan or a kernel of its own.
    Part add;
    /// From the one term that is left, or from none, to the output.
    Part store;
  };

  std::string name_;
  Signature signature_;
  /// Each summed output has one more axis in front, for the rows.
  Part terms_;
  std::vector<Sum> sums_;
};

}  // namespace viewbridge::network
