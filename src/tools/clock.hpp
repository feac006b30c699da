#pragma once

#include <chrono>
#include <cstdint>
#include <ctime>

namespace viewbridge::tools {

inline std::int64_t nanoseconds_now() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (now.tv_sec * 1'000'000'000) + now.tv_nsec;
}

/// Ranks share the wall clock, but only the steady one never runs backwards.
inline std::int64_t wall_clock_offset() {
  const auto wall = std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch());
  return wall.count() - nanoseconds_now();
}

}  // namespace viewbridge::tools
