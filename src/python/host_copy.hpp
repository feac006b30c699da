#pragma once

#include "python/errors.hpp"

namespace viewbridge::python {

/// A new writable View in HostSpace, with the values of `view` in any space.
nb::object copy_to_host(nb::handle view);

}  // namespace viewbridge::python
