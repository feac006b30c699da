// What is remembered of a function from one call to the next.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "call/checks/usage.hpp"
#include "device/drivers/cuda_streams.hpp"
#include "device/memory/fault_flags.hpp"

namespace viewbridge::call {

/// VIEWBRIDGE_CHECK.
extern bool checks_every_call;

class History {
 public:
  /// Counts a call. Calls 1, 2, 4, 8 and so on are audited, and all of a suspect function's.
  bool audits_next_call() {
    ++calls_;
    return (calls_ & (calls_ - 1)) == 0 || is_suspect || checks_every_call;
  }
  bool is_first_call() const { return calls_ == 1; }

  /// As of the latest audit. Of an array that this did not have, nothing is known.
  Usage usage_of(std::size_t number, bool is_out) const {
    if (number < usages.size() && usages[number].is_out == is_out) return usages[number];
    Usage unknown;
    unknown.escapes = unknown.reads = true;
    unknown.is_out = is_out;
    return unknown;
  }

  std::vector<Usage> usages;
  bool is_suspect = false;    // it has made a mistake, or does what only an audit can tell from one
  bool needs_copies = false;  // for the sake of one of `usages`
  core::FaultFlags alarms;    // for the casts of each array

  bool keeps_arrays = false;  // from one call to the next, which may be on another stream
  bool has_had_stream = false;
  core::cuda::StreamMark last_end;  // if it does

 private:
  std::uint64_t calls_ = 0;
};

}  // namespace viewbridge::call
