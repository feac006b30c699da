// Copies between arrays of one shape and type, with any strides.
#pragma once

#include <viewbridge/abi.h>

#include <vector>

namespace viewbridge::core {

/// From any space to host memory that does not overlap `source`, whose queued work is complete.
void copy_to_host(const vb_array& destination, const vb_array& source);

struct Assignment {
  vb_array destination;
  vb_array source;
};

/// Makes the assignments as if every source were read before any destination is written, and in
/// order with the work queued before and after. Each must pass `require_copyable`.
void assign_all(const vb_runtime& runtime, std::vector<Assignment> assignments);

}  // namespace viewbridge::core
