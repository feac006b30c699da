#pragma once

#include "python/errors.hpp"

namespace viewbridge::python {

/// Adds the functions of `viewbridge.linalg`.
void add_linalg(nb::module_& module);

}  // namespace viewbridge::python
