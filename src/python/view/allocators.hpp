#pragma once

#include "python/errors.hpp"

namespace viewbridge::python {

/// Adds `zeros`, `empty`, the mirrors and `View.copy`.
void add_allocators(nb::module_& module);

}  // namespace viewbridge::python
