// Connects the library's capture of calls to the writer in `viewbridge._recording`.
#pragma once

#include <viewbridge/abi.h>

#include "python/errors.hpp"
#include "python/function/function_call.hpp"
#include "record/capture.hpp"

namespace viewbridge::python {

/// Also before the first call has read the environment.
inline bool is_recording() { return !record::is_off(); }

/// `callable_of` gives the function of a Python model.
void connect_recording(PyObject* (*callable_of)(const vb_model& model));

/// Numbers a callable among those of its name, as the host makes it. The order of first calls
/// could differ between ranks. It refuses a recording that could not be written.
void announce(PyObject* callable, const char* name);

/// `call_function`, recorded if VIEWBRIDGE_RECORD asks.
nb::object call_and_record(PyObject* callable, const vb_call& call, ResultUse use);

void add_recorder(nb::module_& module);

}  // namespace viewbridge::python
