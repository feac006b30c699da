// How a kernel reports a fault without making the host wait.
#pragma once

#include <atomic>

namespace viewbridge::network::cuda {

/// A number in pinned memory, which every device can write.
class FaultFlag {
 public:
  /// A context is current.
  int* address();
  /// What a kernel has written since this was last asked, or 0.
  int take();

 private:
  std::atomic<int*> address_ = nullptr;
};

}  // namespace viewbridge::network::cuda
