// Views over memory that viewbridge allocates.
#pragma once

#include <viewbridge/abi.h>

#include "device/memory/allocation.hpp"
#include "python/errors.hpp"

namespace viewbridge::python {

/// Writable memory with the type, extents and strides of `pattern`.
nb::object new_view(const vb_array& pattern, const core::Place& place, nb::handle label,
                    core::Contents contents);

/// A writable copy at `place`, with the same label, and with no gaps or negative strides.
nb::object copy_view(const vb_array& source, const core::Place& place);

inline nb::object copy_to_host(const vb_array& source) {
  return copy_view(source, core::host_place);
}

}  // namespace viewbridge::python
