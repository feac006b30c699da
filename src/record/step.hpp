// The host's step number and model time, which each recorded call carries.
#pragma once

#include <cstdint>
#include <limits>

namespace viewbridge::record {

struct Step {
  std::int64_t number = -1;
  double time = std::numeric_limits<double>::quiet_NaN();
};

void set_step(std::int64_t number, double time);

/// This thread's latest, since each may run its own ensemble member, or else the process's latest.
Step current_step();

}  // namespace viewbridge::record
