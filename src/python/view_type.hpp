#pragma once

#include "python/errors.hpp"

namespace viewbridge::python {

/// Adds `View`, its enumerations, and the functions that convert it.
void add_view(nb::module_& module);

}  // namespace viewbridge::python
