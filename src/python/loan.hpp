// Framework arrays that are lent to a function for one call, and reused for the next.
#pragma once

#include <viewbridge/abi.h>

#include <cstddef>
#include <cstdint>
#include <memory>

#include "core/ordering.hpp"
#include "python/frameworks/framework.hpp"

namespace viewbridge::python {

struct Loan {
  nb::object view;     // the wrapper holds it, and it holds the memory during a call
  nb::object wrapper;  // the framework's array
  std::unique_ptr<Snapshot> snapshot;  // null for a wrapper that will not be reused
  const Framework* framework;
  Py_ssize_t view_references;
  std::uint64_t last_use;
  Loan** home;  // its place in the cache, or null
  std::size_t position;
  core::Side side;
  bool is_lent;
};

/// The result must go to `take_back`. `position` is the argument's, so that one View passed twice
/// gets two wrappers.
Loan* lend(Framework& framework, const vb_array& array, std::size_t position);

/// Stores the wrapper without its memory, unless Python changed or kept it.
void take_back(Loan* loan);

}  // namespace viewbridge::python
