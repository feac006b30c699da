// Copies the arguments of calls for the writer in `viewbridge._recording`.
//
// An error in here ends the recording with one warning, and never reaches the simulation.
#pragma once

#include <viewbridge/abi.h>

#include "python/errors.hpp"
#include "python/function/function_call.hpp"

namespace viewbridge::python {

bool is_recording();

/// Empty for a call that is not to be recorded.
nb::object record_before(nb::handle callable, const vb_call& call);

/// A C++ routine may have replaced its arrays, so its `call` is described anew. `error` is null
/// unless the call failed.
void record_after(nb::handle pending, const vb_call* call, nb::handle result, const char* error);

/// `call_function` between those two.
nb::object call_and_record(PyObject* callable, const vb_call& call, ResultUse use);

void add_recorder(nb::module_& module);

}  // namespace viewbridge::python
