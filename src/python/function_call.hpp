// The work behind `viewbridge::Function`.
#pragma once

#include <viewbridge/abi.h>

#include "python/errors.hpp"

namespace viewbridge::python {

/// Returns the result if `wants_result`, and otherwise copies it to the `out` arguments.
nb::object call_function(const vb_call& call, bool wants_result);

/// Whether it takes the arrays of a library that cannot read a GPU's memory.
bool needs_host_arrays(PyObject* callable);

/// Completes and checks an array that the headers have described.
void admit(vb_array& array);

}  // namespace viewbridge::python
