#pragma once

#include <viewbridge/abi.h>

#include <cstdint>

namespace viewbridge::core {

/// A hash of the bits of the elements, once the work queued on them has ended. It needs at most
/// a few megabytes, however large the array is.
std::uint64_t checksum(const vb_array& array);

}  // namespace viewbridge::core
