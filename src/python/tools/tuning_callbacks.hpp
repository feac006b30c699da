// Kokkos's tuning variables as Python values.
#pragma once

#include "python/errors.hpp"
#include "tools/listener.hpp"

namespace viewbridge::python {

/// The module `viewbridge.tools._arguments`.
inline nb::handle argument_classes;

void call_tuning_callback(nb::handle function, const tools::Event& event);

}  // namespace viewbridge::python
