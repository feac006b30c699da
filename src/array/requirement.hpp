// Whether an array can be a given View type, or fill a given View.
#pragma once

#include <viewbridge/abi.h>

#include <cstdint>

namespace viewbridge::core {

/// Refuses with the first difference: what was expected, what came, and the remedy.
void require(const vb_requirement& requirement, std::int32_t device, const vb_array& array);

/// Refuses another dtype or shape.
void require_alike(const vb_array& destination, const vb_array& source);

/// Also refuses a source that one of Kokkos's kernels could not copy into `destination`.
void require_copyable(const vb_array& destination, const vb_array& source);

void require_alignment(std::uint32_t alignment, const vb_array& array);

/// Refuses an address that a compiled kernel could not load the elements from.
void require_natural_alignment(const vb_array& array);

}  // namespace viewbridge::core
