// Makes a batch from the shuffled rows of a buffer.
#pragma once

#include "python/errors.hpp"

namespace viewbridge::python {

void add_gather(nb::module_& module);

}  // namespace viewbridge::python
