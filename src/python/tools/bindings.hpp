#pragma once

#include "python/errors.hpp"

namespace viewbridge::python {

/// Adds what `viewbridge.tools` is built on.
void add_tools(nb::module_& module);

}  // namespace viewbridge::python
