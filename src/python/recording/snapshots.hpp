// Short-lived copies of arrays, as Views over buffers that are used again once those Views die.
#pragma once

#include <viewbridge/abi.h>

#include "python/errors.hpp"

namespace viewbridge::python {

/// Row-major, complete on return, and described as HostSpace. A GPU's data goes to pinned memory.
nb::object snapshot_on_host(const vb_array& source);

/// In the memory space of `source`.
nb::object snapshot_beside(const vb_array& source);

}  // namespace viewbridge::python
