#include "device/retired_memory.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "array/blocking.hpp"
#include "device/cuda_streams.hpp"

namespace viewbridge::core {
namespace {

struct Retired {
  std::vector<std::function<void()>> frees;
  std::size_t bytes = 0;
};

Retired& retired() {
  static auto& only = *new Retired;  // never destroyed, since arrays may die during exit
  return only;
}

void run_free(const std::function<void()>& free) {
  cuda::or_report_later([&] {
    const cuda::RelaxedCapture relaxed;
    run_unlocked(free);
  });
}

void free_all() {
  auto lock = lock_library();
  const Retired taken = std::exchange(retired(), {});
  lock.unlock();
  for (const std::function<void()>& free : taken.frees) run_free(free);
}

}  // namespace

void retire_memory(std::size_t bytes, std::function<void()> free) noexcept {
  constexpr std::size_t least_counted = std::size_t{1} << 14U;  // which also bounds their number
  bytes = std::max(bytes, least_counted);
  auto lock = lock_library();
  if (retired().bytes + bytes <= most_retired_bytes) {
    retired().bytes += bytes;
    retired().frees.push_back(std::move(free));
    return;
  }
  lock.unlock();
  run_free(free);
  free_all();  // or a run that never empties the list would wait at every later death
}

void free_retired_memory() {
  free_all();
  cuda::report_earlier_error();
}

}  // namespace viewbridge::core
