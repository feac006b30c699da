// The work behind `viewbridge::Function`.
#pragma once

#include <viewbridge/abi.h>

#include <cstdint>

#include "python/errors.hpp"

namespace viewbridge::python {

/// A result that the host does not ask for fills the `out` arguments. A recording may observe it.
enum class ResultUse : std::uint8_t { returned, dropped, observed };

nb::object call_function(const vb_call& call, ResultUse use);
inline nb::object call_function(const vb_call& call, bool wants_result) {
  return call_function(call, wants_result ? ResultUse::returned : ResultUse::dropped);
}

/// Whether it takes the arrays of a library that cannot read a GPU's memory.
bool needs_host_arrays(PyObject* callable);

/// Completes and checks an array that the headers have described.
void admit(vb_array& array);

}  // namespace viewbridge::python
