// The copies that a call makes: into its staging buffers, and from its results.
#pragma once

#include <viewbridge/abi.h>

#include <vector>

#include "array/copy_plan.hpp"

namespace viewbridge::core {

struct Assignment {
  vb_array destination;
  vb_array source;
  CastOptions cast{};  // if the two differ in precision
};

/// In order with the work queued before and after. But for a difference that `can_cast` allows, it
/// must pass `require_copyable`. The host's own Kokkos runs the kernel, if there is one, so that a
/// call needs no other library.
void assign(const Assignment& assignment);

/// The same, as if every source were read before any destination is written.
void assign_all(std::vector<Assignment> assignments);

}  // namespace viewbridge::core
