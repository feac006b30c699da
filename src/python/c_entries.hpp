#pragma once

#include "python/errors.hpp"

namespace viewbridge::python {

/// Adds the table of <viewbridge/detail/c_entries.h>, to a module that has the C API already.
void add_c_entries(nb::module_& module);

}  // namespace viewbridge::python
