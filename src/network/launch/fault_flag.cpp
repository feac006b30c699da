#include "network/launch/fault_flag.hpp"

#include <algorithm>
#include <mutex>

#include "array/array.hpp"
#include "device/allocation.hpp"
#include "device/cuda/driver.hpp"

namespace viewbridge::network::launch {
namespace {

constexpr std::int64_t flags_in_page = 1024;

int* new_page(const core::Place& gpu) {
  void* page = nullptr;
  if (gpu.space == VB_CUDA_SPACE) {
    constexpr unsigned for_every_context = 1;
    core::cuda::call(viewbridge::cuda::driver().allocate_pinned, &page, flags_in_page * sizeof(int),
                     for_every_context);
  } else {
    const vb_array pattern = core::describe_shape({VB_INT, sizeof(int)}, 1, &flags_in_page);
    const core::Place pinned{gpu.runtime, core::pinned_space_for(gpu.space), gpu.device};
    page =
        (new core::Allocation(core::allocate(pattern, pinned, "viewbridge::faults")))->array.data;
  }
  std::fill_n(static_cast<int*>(page), flags_in_page, 0);
  return static_cast<int*>(page);
}

}  // namespace

/// A flag is never used again, since queued work or a graph may outlive its model.
int* FaultFlag::address(const core::Place& gpu) {
  const auto vendor = static_cast<std::size_t>(core::vendor_of(gpu.space));
  std::atomic<int*>& address = addresses_.at(vendor);
  if (int* known = address) return known;
  static std::mutex mutex;
  static std::array<std::pair<int*, int*>, 4> unused;
  std::unique_lock lock(mutex);
  auto& [next, end] = unused.at(vendor);
  if (next == end) {
    lock.unlock();  // allocating may need the GIL
    int* const page = new_page(gpu);
    lock.lock();
    next = page;
    end = page + flags_in_page;
  }
  if (address == nullptr) address = next++;
  return address;
}

int FaultFlag::take() {
  for (int* const flag : addresses_) {
    if (flag == nullptr || __atomic_load_n(flag, __ATOMIC_RELAXED) == 0) continue;
    return __atomic_exchange_n(flag, 0, __ATOMIC_RELAXED);
  }
  return 0;
}

}  // namespace viewbridge::network::launch
