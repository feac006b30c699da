#pragma once

#include "python/errors.hpp"

namespace viewbridge::python {

/// Adds `asview`, `from_dlpack`, and the functions and methods that hand a View to a library.
void add_conversions(nb::module_& module);

}  // namespace viewbridge::python
