// `View.data`, which takes the calls of CuPy's and of dpnp's object of that name.
#pragma once

#include "python/errors.hpp"

namespace viewbridge::python {

nb::object make_memory_pointer(nb::handle view);

void add_memory_pointer(nb::module_& module);

}  // namespace viewbridge::python
