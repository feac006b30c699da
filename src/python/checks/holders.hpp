// Whether a function has kept an argument past its call.
#pragma once

#include <viewbridge/abi.h>

#include "python/errors.hpp"

namespace viewbridge::python {

/// Whether anything but the caller holds `object`, once garbage and finished work have let go.
bool stays_held(nb::handle object);

/// Whether `result` is or holds an array over that memory.
bool is_part_of(nb::handle result, const vb_array& array);

}  // namespace viewbridge::python
