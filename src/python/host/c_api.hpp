#pragma once

#include "python/errors.hpp"

namespace viewbridge::python {

/// Adds the capsule that holds the `vb_api` table.
void add_c_api(nb::module_& module);

}  // namespace viewbridge::python
