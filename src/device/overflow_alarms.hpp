// How a cast on a GPU reports an overflow without making the host wait.
#pragma once

#include <viewbridge/abi.h>

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "device/allocation.hpp"

namespace viewbridge::core {

/// A flag in pinned memory for each array of a function's calls.
class OverflowAlarms {
 public:
  /// Null for the host's memory, and for a device that has no pinned memory.
  std::int32_t* for_array(const vb_array& array, std::size_t number);
  /// Whether a cast has set it since this was last asked.
  bool take(std::size_t number);
  /// Whether one of the first `arrays` is set. Any thread may ask.
  bool is_any_set(std::size_t arrays) const;

 private:
  static constexpr std::int64_t count = 1024;  // arrays past that share theirs

  Allocation flags_{};
  std::atomic<const volatile std::int32_t*> published_ = nullptr;
};

}  // namespace viewbridge::core
