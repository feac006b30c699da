// Framework arrays that are lent to a function for one call, and reused for the next.
#pragma once

#include <viewbridge/abi.h>

#include <cstddef>
#include <cstdint>
#include <memory>

#include "device/order/ordering.hpp"
#include "python/frameworks/framework.hpp"

namespace viewbridge::python {

struct Loan {
  static constexpr std::int64_t unwatched = -1;

  Loan();
  ~Loan();
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;

  nb::object view;     // the wrapper holds it, and it holds the memory during a call
  nb::object wrapper;  // the framework's array
  std::unique_ptr<Snapshot> snapshot;  // null for a wrapper that will not be reused
  const Framework* framework = nullptr;
  Py_ssize_t view_references = 0;
  std::uint64_t last_use = 0;
  Loan** home = nullptr;  // its place in the cache
  std::size_t position = 0;
  core::Side side = core::Side::host;
  bool is_lent = false;

  // A call's notes on a tensor.
  bool is_out = false;
  bool is_intact = false;
  const vb_array* identity = nullptr;
  std::int64_t version = unwatched;  // PyTorch's count of writes, before the call

  Loan* older = nullptr;  // all of them form a list
  Loan* newer = nullptr;
};

/// The result must go to `take_back`. `position` is the argument's, so that one View passed twice
/// gets two wrappers.
Loan* lend(Framework& framework, const vb_array& array, std::size_t position);

/// Whether it is stored, and Python has neither changed nor kept the wrapper.
bool can_lend_again(const Loan& loan);

/// Stores the wrapper without its memory, or else lets it go.
void take_back(Loan* loan, bool stores);

/// Whether an array that a call has now starts there.
bool is_on_loan(const void* address);

}  // namespace viewbridge::python
