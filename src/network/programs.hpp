// The plans of one model: one for any number of rows, or one for each set of free extents.
#pragma once

#include <mutex>

#include "network/arguments.hpp"
#include "network/graph_source.hpp"
#include "network/launch/runner.hpp"

namespace viewbridge::network {

struct Program {
  std::unique_ptr<const cpu::Plan> plan;
  std::unique_ptr<launch::Runner> runner;
  /// Of the inputs and then of the outputs. All are `no_axis` if it runs whole.
  RowAxes row_axes;
  bool is_by_row;
};

class Programs {
 public:
  Programs(SharedSource source, const cpu::Kernels& kernels);

  struct Choice {
    std::shared_ptr<const Program> program;
    Index rows;
  };

  /// `key` is scratch.
  Choice choose(const std::vector<Input>& inputs, Indices& key);

  const Signature& signature() const { return signature_; }

 private:
  struct Entry {
    Indices key;
    std::shared_ptr<const Program> program;
  };

  std::optional<Index> count_rows(const std::vector<Input>& inputs) const;
  std::shared_ptr<const Program> find(const std::vector<Input>& inputs, bool by_row, Indices& key);
  std::shared_ptr<const Program> compile(const std::vector<Input>& inputs, bool by_row) const;
  std::shared_ptr<const Program> program_of(std::shared_ptr<const Graph> graph, bool by_row) const;

  SharedSource source_;
  const Signature& signature_;
  const cpu::Kernels& kernels_;
  bool has_rows_;
  /// Null if the plan depends on a free extent.
  std::shared_ptr<const Program> usual_;
  std::mutex mutex_;
  std::vector<Entry> recent_;  // the latest first
};

}  // namespace viewbridge::network
