#include "device/order/retired_memory.hpp"

#include <algorithm>
#include <atomic>
#include <utility>
#include <vector>

#include "array/blocking.hpp"
#include "device/order/stream_scope.hpp"
#include "device/runtimes.hpp"

namespace viewbridge::core {
namespace {

constexpr std::size_t least_counted = std::size_t{1} << 14U;  // which also bounds their number

std::atomic<std::size_t> bytes_in_retirement = 0;
std::atomic<std::size_t> retired_bytes_of_kokkos = 0;

std::vector<std::function<void()>>& retired() {
  static auto& frees = *new std::vector<std::function<void()>>;  // arrays may die during exit
  return frees;
}

void free_all_retired() {
  const auto no_capture = cuda::OwnCapture::try_to_exclude();
  auto lock = lock_library();
  // A capture would make Kokkos's fence fail, which ends the process.
  if (!no_capture && retired_bytes_of_kokkos != 0) return;
  const std::vector<std::function<void()>> taken = std::exchange(retired(), {});
  bytes_in_retirement = 0;
  retired_bytes_of_kokkos = 0;
  lock.unlock();
  for (const std::function<void()>& free : taken) {
    cuda::or_report_later([&] {
      const cuda::RelaxedCapture relaxed;
      run_unlocked(free);
    });
  }
}

void retire(std::size_t bytes, bool is_of_kokkos, std::function<void()> free) {
  bytes = std::max(bytes, least_counted);
  auto lock = lock_library();
  bytes_in_retirement += bytes;
  if (is_of_kokkos) retired_bytes_of_kokkos += bytes;
  retired().push_back(std::move(free));
  lock.unlock();
  const std::size_t limited =
      StreamScope::has_had_instance ? retired_bytes_of_kokkos : bytes_in_retirement;
  if (limited > most_retired_bytes) free_all_retired();
}

}  // namespace

void retire_memory(std::size_t bytes, std::function<void()> free) noexcept {
  retire(bytes, false, std::move(free));
}

bool try_to_retire(const vb_runtime& runtime, void* allocation) noexcept {
  if (!is_live(&runtime)) return false;
  const std::size_t bytes = runtime.bytes_freed_by_release(allocation);
  if (bytes == 0) return false;
  retire(bytes, true, [&runtime, allocation] { runtime.release(allocation); });
  return true;
}

std::size_t retired_bytes() { return bytes_in_retirement; }

void free_retired_memory() {
  free_all_retired();
  cuda::report_earlier_error();
}

void free_before_finalize() noexcept {
  if (retired_bytes_of_kokkos != 0) free_all_retired();
}

std::atomic<void (*)()> free_pooled_results = nullptr;

void free_dead_memory() {
  if (const auto free_results = free_pooled_results.load()) free_results();
  free_retired_memory();
}

}  // namespace viewbridge::core
