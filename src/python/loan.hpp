// Framework arrays that are lent to a function for one call, and reused for the next.
#pragma once

#include <viewbridge/abi.h>

#include <cstddef>
#include <cstdint>

#include "core/ordering.hpp"
#include "python/frameworks/framework.hpp"

namespace viewbridge::python {

/// Owns what it points to, and must go to `take_back`.
struct Loan {
  PyObject* wrapper;  // the framework's array
  PyObject* view;     // which the wrapper holds, and which holds the memory during a call
  Snapshot* snapshot;  // null for a wrapper that will not be reused
  const Framework* framework;
  Py_ssize_t view_references;
  std::uint64_t key;
  core::Side side;
};

/// `position` is the argument's, so that one View passed twice gets two wrappers.
Loan lend(Framework& framework, const vb_array& array, std::size_t position);

/// Stores the wrapper without its memory, unless Python changed or kept it.
void take_back(const Loan& loan);

}  // namespace viewbridge::python
