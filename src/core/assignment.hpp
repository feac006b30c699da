// Fills the `out` arguments of a call from its results.
#pragma once

#include <viewbridge/abi.h>

#include <vector>

namespace viewbridge::core {

struct Assignment {
  vb_array destination;
  vb_array source;
};

/// Makes the assignments as if every source were read before any destination is written, and in
/// order with the work queued before and after. Each must pass `require_copyable`.
/// The host's own Kokkos runs the kernels, so a call needs no other library.
void assign_all(const vb_runtime& runtime, std::vector<Assignment> assignments);

}  // namespace viewbridge::core
