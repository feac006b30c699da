// The loops that a generated header calls on a CPU. They are here so that they are as fast, and
// give the same bits, whatever flags the host was compiled with.
#pragma once

#include <viewbridge/abi.h>

namespace viewbridge::network::header {

/// For float and then for double.
template <int vector_bytes>
const vb_row_loops* row_loops_of_width();

/// The widest that this processor has.
const vb_row_loops* row_loops();

}  // namespace viewbridge::network::header
