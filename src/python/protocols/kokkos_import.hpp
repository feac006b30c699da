// The work behind `viewbridge::from_python` and `vb_from_python`.
#pragma once

#include <viewbridge/abi.h>

#include "python/errors.hpp"

namespace viewbridge::python {

/// Checks an array against a View type, and orders Kokkos after the work pending on it.
/// The result's `owner` is a new reference.
vb_array import_for_kokkos(nb::handle object, const vb_requirement& requirement);

/// The same for a caller with no Kokkos, which takes any device and may take any space.
vb_array import_for_c(nb::handle object, vb_requirement requirement);

}  // namespace viewbridge::python
