// Writes Python's numbers, sequences and arrays into an array.
#pragma once

#include <viewbridge/abi.h>

#include "python/errors.hpp"

namespace viewbridge::python {

/// Refuses an array that is read-only, or in which indices share an element.
void require_assignable(const vb_array& destination);

/// Broadcasts as NumPy does, and casts host values if that changes no more than their rounding.
void assign_values(const vb_array& destination, nb::handle values);

void add_deep_copy(nb::module_& module);

}  // namespace viewbridge::python
