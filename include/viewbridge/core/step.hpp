#pragma once

#include <cstdint>
#include <limits>
#include <viewbridge/core/library.hpp>

namespace viewbridge {

/// Attaches the host's step number and model time to the calls that are recorded from now on.
///
/// A thread that has never set a step uses the latest that any thread has set. A program that
/// reaches the library through Python needs its `Session` first.
template <class Dependence = void>
void set_step(std::int64_t step, double time = std::numeric_limits<double>::quiet_NaN()) {
  if (const vb_library* library = detail::find_library<Dependence>()) library->set_step(step, time);
}

}  // namespace viewbridge
