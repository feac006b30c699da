// Kokkos's tuning variables as Python values.
#pragma once

#include "python/errors.hpp"
#include "tools/listener.hpp"

namespace viewbridge::python {

void call_tuning_callback(nb::handle function, const tools::Event& event);

}  // namespace viewbridge::python
