// Takes the rows of a call through a plan, a tile at a time.
#pragma once

#include "network/cpu/transfer.hpp"
#include "network/threads.hpp"

namespace viewbridge::network::cpu {

/// Memory that only grows, and starts at a multiple of the widest vector.
class Scratch {
 public:
  std::byte* reserve(Index bytes);

 private:
  std::unique_ptr<std::byte[]> memory_;
  Index size_ = 0;
};

struct Job {
  const Plan& plan;
  /// Of the inputs, and then of the outputs.
  const std::vector<Transfer>& transfers;
  Index rows;
};

inline constexpr int no_fault = -1;
inline constexpr int index_fault = -2;

/// Gives one of those two, or the position of a transfer in which a number did not fit. A tile
/// reads all its inputs before it writes an output.
int run_job(const Job& job, const Threads& threads, Scratch& scratch);

}  // namespace viewbridge::network::cpu
