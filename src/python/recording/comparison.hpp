// The work behind `viewbridge::Shadow` and `viewbridge::Guard`. The headers run the C++ routine.
#pragma once

#include <viewbridge/abi.h>

#include "array/difference.hpp"
#include "python/errors.hpp"

namespace viewbridge::python {

/// Of two arrays in any spaces, or numbers. Refuses unequal shapes.
vb_difference compare(nb::handle actual, nb::handle expected, core::Tolerance tolerance);

/// Calls the model on copies of the arrays, and returns what `shadow_after` needs.
nb::object shadow_before(const vb_call& call, bool wants_result);
void shadow_after(nb::handle pending, const vb_call& call, nb::handle result,
                  void (*report)(void* context, const vb_difference* field), void* context);

/// Saves the writable arrays.
nb::object guard_before(const vb_call& call);
/// Restores them if the model `failed`, and otherwise refuses any non-finite value that it gave.
void guard_after(nb::handle saved, nb::handle result, bool failed);

}  // namespace viewbridge::python
