// Exported models, for `viewbridge.Model` and `python -m viewbridge inspect`.
#pragma once

#include "python/errors.hpp"

namespace viewbridge::python {

void add_network(nb::module_& module);

}  // namespace viewbridge::python
