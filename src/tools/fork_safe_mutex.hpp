#pragma once

#include <mutex>

namespace viewbridge::tools {

/// A recursive mutex that `fork` waits for, so that the child finds it free and its data whole.
class ForkSafeMutex : public std::recursive_mutex {
 public:
  ForkSafeMutex();
  ~ForkSafeMutex();
  ForkSafeMutex(const ForkSafeMutex&) = delete;
  ForkSafeMutex& operator=(const ForkSafeMutex&) = delete;
};

}  // namespace viewbridge::tools
