// Copies between any two spaces, with any strides, in order with the work before and after.
//
// Where the host can read either array, the copy is complete on return. Otherwise it may be queued.
#pragma once

#include <viewbridge/abi.h>

#include <string>

#include "device/memory/allocation.hpp"

namespace viewbridge::core {

/// The arrays have equal extents and types, and may overlap.
void copy(const vb_array& destination, const vb_array& source);

/// Sets every element to one on the host.
void fill(const vb_array& destination, const void* element);

/// As `allocate`, with zeros in any space. In a call on a CUDA stream, it belongs to that stream.
Allocation allocate_for_user(const vb_array& pattern, const Place& place, const std::string& label,
                             Contents contents);

}  // namespace viewbridge::core
