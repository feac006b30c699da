// Fills the `out` arguments of a call from what the function returned.
#pragma once

#include <viewbridge/abi.h>

#include "python/errors.hpp"
#include "python/invocation.hpp"

namespace viewbridge::python {

/// Checks every returned array before it writes any. Refuses JAX's arrays if there is no
/// such argument.
void fill_outputs(const vb_call& call, Invocation& invocation, nb::handle result);

}  // namespace viewbridge::python
