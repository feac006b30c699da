// Makes a recorded call again, by the rules of `viewbridge::Function`.
#pragma once

#include "python/errors.hpp"

namespace viewbridge::python {

void add_replay(nb::module_& module);

}  // namespace viewbridge::python
