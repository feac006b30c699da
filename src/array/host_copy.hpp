#pragma once

#include <viewbridge/abi.h>

namespace viewbridge::core {

/// Between arrays that the host can read, which have elements and do not overlap. Orders nothing.
void copy_on_host(const vb_array& destination, const vb_array& source);

}  // namespace viewbridge::core
