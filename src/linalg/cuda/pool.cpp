#include "linalg/cuda/pool.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "array/array.hpp"
#include "array/blocking.hpp"
#include "array/errors.hpp"
#include "device/memory/buffer_pool.hpp"
#include "device/order/ordering.hpp"
#include "device/order/retired_memory.hpp"
#include "device/order/stream_scope.hpp"

namespace viewbridge::cuda {
namespace {

/// The driver's CUmemPoolProps.
struct PoolProperties {
  int is_pinned = 1;
  int handle_types = 0;
  int is_on_device = 1;
  int device = 0;
  std::array<char, 72> reserved{};
};

/// A result that has died. Any stream may still be using it, unless a call on one made it.
struct DeadResult {
  std::int32_t device;
  std::uint64_t stream;  // the id of the call's stream in which it was made, or 0
  std::size_t bytes;
  void* data;
};

std::vector<DeadResult>& dead_results() {
  static auto& all = *new std::vector<DeadResult>;  // never destroyed: arrays may die during exit
  return all;
}

std::uint64_t current_stream_id(std::int32_t device) {
  const core::Stream* const stream = core::stream_at({nullptr, VB_CUDA_SPACE, device});
  return stream != nullptr ? stream->id() : 0;
}

/// Ordering the whole device is for a call that the user can see, and not for a death.
void free_dead_results(std::int32_t device, Handle stream) {
  const std::uint64_t id = current_stream_id(device);
  auto lock = core::lock_library();
  std::vector<DeadResult>& all = dead_results();
  const bool frees_all = id == 0 || core::has_abandoned_streams(all);
  const auto first = std::partition(all.begin(), all.end(), [&](const DeadResult& one) {
    return one.device != device || (!frees_all && one.stream != id);
  });
  const std::vector<DeadResult> taken(first, all.end());
  all.erase(first, all.end());
  lock.unlock();
  if (taken.empty()) return;
  std::optional<core::StreamScope> whole_device;
  if (frees_all) whole_device.emplace();
  core::order_after_queued({nullptr, VB_CUDA_SPACE, device}, core::Side::device);
  for (const DeadResult& one : taken) free_on_stream(one.data, stream);
}

/// The host waits, since the driver only hands on memory that it knows to be free.
void free_all_dead_results() {
  std::set<std::int32_t> devices;
  auto lock = core::lock_library();
  for (const DeadResult& one : dead_results()) devices.insert(one.device);
  lock.unlock();
  for (const std::int32_t device : devices) {
    const core::StreamScope whole_device;
    const core::cuda::InContext context(core::cuda::context_of(device));
    free_dead_results(device, nullptr);
    core::order_after_queued({nullptr, VB_CUDA_SPACE, device}, core::Side::host);
  }
}

}  // namespace

Handle pool_of(std::int32_t device) {
  static auto& pools = *new std::map<std::int32_t, Handle>;
  Handle& pool = pools[device];
  if (pool == nullptr) {
    PoolProperties properties;
    properties.device = device;
    call(driver().create_pool, &pool, &properties);
    constexpr int release_threshold = 4;
    std::uint64_t kept_bytes = std::uint64_t{1} << 30U;
    call(driver().set_pool_attribute, pool, release_threshold, &kept_bytes);
  }
  return pool;
}

void* allocate_on_stream(std::int32_t device, std::size_t bytes, Handle stream) {
  constexpr int out_of_memory = 2;
  std::size_t total = 0;
  call(driver().total_memory, &total, device);
  return core::reclaiming([&] {
    void* data = nullptr;
    const int status =
        bytes > total ? out_of_memory
                      : driver().allocate_from_pool.function(&data, bytes, pool_of(device), stream);
    if (status == out_of_memory) {
      throw core::OutOfMemory(
          "out of memory: " + std::to_string(bytes) +
          " bytes do not fit in CudaSpace. Free other arrays, or split the batch.");
    }
    core::cuda::check("Allocating", status);
    return data;
  });
}

void free_on_stream(void* data, Handle stream) noexcept {
  core::cuda::or_report_later([&] { call(driver().free_to_pool, data, stream); });
}

core::Buffer allocate_for_graph(std::int32_t device, std::size_t bytes, Handle stream) {
  const auto size = static_cast<std::int64_t>(std::max<std::size_t>(bytes, 1));
  const core::StreamScope scope(device, stream);
  return core::take_buffer(core::describe_shape({VB_UINT, 1}, 1, &size),
                           {nullptr, VB_CUDA_SPACE, device}, "viewbridge::linalg");
}

core::Memory allocate_shared(std::int32_t device, std::size_t bytes, Handle stream) {
  if (core::cuda::is_capturing(stream)) {
    const core::Buffer buffer = allocate_for_graph(device, bytes, stream);
    return {buffer.array.data, [kept = buffer.keeper](void* /*data*/) {}};
  }
  core::free_pooled_results = &free_all_dead_results;
  free_dead_results(device, stream);
  const auto release = [device, made_on = current_stream_id(device), bytes](void* data) {
    const auto lock = core::lock_library();
    dead_results().push_back({device, made_on, bytes, data});
  };
  return {allocate_on_stream(device, std::max<std::size_t>(bytes, 1), stream), release};
}

}  // namespace viewbridge::cuda
