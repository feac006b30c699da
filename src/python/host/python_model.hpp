// A Python function as a kind of model.
#pragma once

#include <viewbridge/abi.h>

#include <cstdint>

#include "python/errors.hpp"

namespace viewbridge::python {

/// Calls, records, and hands the result over. A failure leaves a Python exception set.
std::int32_t call_for_host(PyObject* callable, const vb_call* call);

/// A new reference. The model takes the GIL itself.
vb_model* make_model(PyObject* callable, const char* name);

/// Lets the library open such models, record, and reach the tools.
void connect_library();

}  // namespace viewbridge::python
