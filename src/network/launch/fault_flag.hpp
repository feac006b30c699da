// How a kernel reports a fault without making the host wait.
#pragma once

#include <array>
#include <atomic>

#include "array/space.hpp"

namespace viewbridge::network::launch {

/// A number in pinned memory, which every device of a vendor can write.
class FaultFlag {
 public:
  /// On CUDA, a context is current.
  int* address(const core::Place& gpu);
  /// What a kernel has written since this was last asked, or 0.
  int take();

 private:
  std::array<std::atomic<int*>, 4> addresses_{};  // for each vendor
};

}  // namespace viewbridge::network::launch
