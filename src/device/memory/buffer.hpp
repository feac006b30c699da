// Copies of arrays in pooled buffers.
#pragma once

#include <viewbridge/abi.h>

#include "device/memory/allocation.hpp"
#include "device/memory/buffer_pool.hpp"

namespace viewbridge::core {

/// A row-major copy, complete on return and described as HostSpace. A GPU's data goes to pinned
/// memory.
Buffer snapshot_on_host(const vb_array& source);

/// The same in ordinary memory of its own, for a check.
Allocation row_major_on_host(const vb_array& source);

/// A copy in the memory space of `source`.
Buffer snapshot_beside(const vb_array& source);

}  // namespace viewbridge::core
