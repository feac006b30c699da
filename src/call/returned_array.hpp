#pragma once

#include <viewbridge/abi.h>

namespace viewbridge::call {

/// Copies the array that a routine returned into the call's out argument, if it has one.
void fill_out_argument(const vb_call& call, vb_array returned);

}  // namespace viewbridge::call
