#include "network/cuda/fault_flag.hpp"

#include <algorithm>
#include <mutex>

#include "device/cuda/driver.hpp"

namespace viewbridge::network::cuda {

/// A flag is never used again, since queued work or a graph may outlive its model.
int* FaultFlag::address() {
  if (int* known = address_) return known;
  static std::mutex mutex;
  static int* next = nullptr;
  static int* end = nullptr;
  const std::lock_guard lock(mutex);
  if (next == end) {
    constexpr std::size_t count = 1024;
    constexpr unsigned for_every_context = 1;
    void* page = nullptr;
    core::cuda::call(viewbridge::cuda::driver().allocate_pinned, &page, count * sizeof(int),
                     for_every_context);
    next = static_cast<int*>(page);
    end = std::fill_n(next, count, 0);
  }
  if (address_ == nullptr) address_ = next++;
  return address_;
}

int FaultFlag::take() {
  int* const flag = address_;
  if (flag == nullptr || __atomic_load_n(flag, __ATOMIC_RELAXED) == 0) return 0;
  return __atomic_exchange_n(flag, 0, __ATOMIC_RELAXED);
}

}  // namespace viewbridge::network::cuda
