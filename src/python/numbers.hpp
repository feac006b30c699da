// A View of one element, as a number.
#pragma once

#include <viewbridge/abi.h>

#include "python/errors.hpp"

namespace viewbridge::python {

/// The one element of `array`, which may be in any space, as a NumPy scalar.
nb::object read_element(const vb_array& array);

/// Adds `item` to View, and the conversions to Python's numbers.
void add_number_conversions();

}  // namespace viewbridge::python
