#pragma once

#include "python/errors.hpp"

namespace viewbridge::python {

/// Adds the functions that start, fence, stop and describe the attached copies of Kokkos.
void add_lifecycle(nb::module_& module);

}  // namespace viewbridge::python
