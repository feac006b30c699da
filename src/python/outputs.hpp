// Fills the `out` arguments of a call from what the function returned.
#pragma once

#include <viewbridge/abi.h>

#include "python/errors.hpp"
#include "python/invocation.hpp"

namespace viewbridge::python {

/// Checks every returned array before it writes any. With `casts`, the precision may differ.
void fill_outputs(const vb_call& call, Invocation& invocation, nb::handle result, bool casts);

}  // namespace viewbridge::python
