#pragma once

#include "python/errors.hpp"

namespace viewbridge::python {

void add_pickling(nb::module_& module);

}  // namespace viewbridge::python
