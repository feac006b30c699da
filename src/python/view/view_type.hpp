#pragma once

#include "python/errors.hpp"

namespace viewbridge::python {

/// Adds `View` and its enumerations.
void add_view(nb::module_& module);

}  // namespace viewbridge::python
