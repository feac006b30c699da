// Writes the header of a network that runs inside a host's kernel.
//
// The header's code depends only on the architecture, and every weight is in a block of bytes. So
// loading retrained weights is generating again, and comparing a digest of the code.
#pragma once

#include <viewbridge/abi.h>

namespace viewbridge::network::header {

vb_generated generate(const vb_generation& request);

}  // namespace viewbridge::network::header
