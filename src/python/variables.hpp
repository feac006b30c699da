// The environment variables that the package reads for itself.
#pragma once

#include "python/errors.hpp"

namespace viewbridge::python {

/// Refuses a value that is not understood. It comes before anything is registered, so that a second
/// attempt at the import gives the same error.
void require_valid_variables();

void add_switch_parser(nb::module_& module);

}  // namespace viewbridge::python
