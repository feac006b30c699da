#pragma once

#include <viewbridge/abi.h>

namespace viewbridge::core {

/// False if the two surely have no byte in common. Unlike `may_overlap`, it sees that for
/// interleaved slices of one array.
bool may_share_elements(const vb_array& a, const vb_array& b);

}  // namespace viewbridge::core
