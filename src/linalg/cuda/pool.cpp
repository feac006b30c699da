#include "linalg/cuda/pool.hpp"

#include <map>
#include <string>

#include "array/errors.hpp"
#include "device/ordering.hpp"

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

/// Our own, since the settings of the device's default pool belong to the program.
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

}  // namespace

void* allocate_on_stream(std::int32_t device, std::size_t bytes, Handle stream) {
  constexpr int out_of_memory = 2;
  std::size_t total = 0;
  call(driver().total_memory, &total, device);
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
}

void free_on_stream(void* data, Handle stream) noexcept {
  driver().free_to_pool.function(data, stream);
}

core::Memory allocate_shared(std::int32_t device, std::size_t bytes, Handle stream) {
  const auto release = [device](void* data) {
    core::order_before_release({nullptr, VB_CUDA_SPACE, device}, core::Side::device);
    try {
      const core::cuda::InContext scope(core::cuda::context_of(device));
      free_on_stream(data, work_stream);
    } catch (const std::exception&) {
      return;  // the driver has shut down
    }
  };
  return {allocate_on_stream(device, std::max<std::size_t>(bytes, 1), stream), release};
}

std::uint64_t take_pool_peak(std::int32_t device) {
  constexpr int most_used = 8;
  std::uint64_t peak = 0;
  std::uint64_t zero = 0;
  call(driver().get_pool_attribute, pool_of(device), most_used, &peak);
  call(driver().set_pool_attribute, pool_of(device), most_used, &zero);
  return peak;
}

}  // namespace viewbridge::cuda
