// How a kernel reports a fault without making the host wait.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>

#include "array/space.hpp"

namespace viewbridge::core {

struct FaultPage;

/// One model's numbers in pinned memory. A fault that the model never takes is thrown by
/// `report_faults`, or else printed when the model is released or the process ends.
class FaultFlags {
 public:
  using Describe = std::function<std::string(std::size_t number, std::int32_t fault)>;

  FaultFlags() = default;
  ~FaultFlags();
  FaultFlags(const FaultFlags&) = delete;
  FaultFlags& operator=(const FaultFlags&) = delete;

  /// Null for the host's memory, and for a device that has no pinned memory.
  std::int32_t* address(const Place& gpu, std::size_t number = 0);
  /// What a kernel has written since this was last asked, or 0.
  std::int32_t take(std::size_t number = 0);
  bool is_any_set() const;

  /// Set before the first `address`. Its copy outlives the model, and runs without the GIL.
  Describe describe;

 private:
  std::array<std::atomic<FaultPage*>, 4> pages_{};  // for each vendor
};

/// Throws a fault of any model. It is for the end of a wait that the user asked for.
void report_faults();

}  // namespace viewbridge::core
