// The work behind `viewbridge::from_python` and `vb_from_python`.
#pragma once

#include <viewbridge/abi.h>

#include "array/bindings.hpp"
#include "python/errors.hpp"

namespace viewbridge::python {

/// Its `keeper` is a new reference. Where the memory is the runtime's own, `allocation` is set too,
/// and may be held in its place. `instance` may be null.
vb_array import_for_kokkos(nb::handle object, const vb_requirement& requirement,
                           const vb_instance* instance);

/// The same for any array.
vb_array import_for_host(nb::handle object);

/// Its `owner` is a new reference.
vb_array import_for_c(nb::handle object, vb_requirement requirement);

/// A reference that any thread may release, also after Python has ended.
core::Kept keep_for_host(nb::handle object);
nb::handle kept_object(vb_keeper* keeper);

}  // namespace viewbridge::python
