// CUDA memory, through the driver alone.
#include <unistd.h>

#include "array/array.hpp"
#include "array/blocking.hpp"
#include "array/copy_plan.hpp"
#include "array/subview.hpp"
#include "device/backend.hpp"
#include "device/cuda/cast_kernel.hpp"
#include "device/cuda/copy_kernels.hpp"
#include "device/cuda/driver.hpp"
#include "device/cuda/nvrtc.hpp"
#include "device/drivers/cuda_driver.hpp"
#include "device/memory/buffer_pool.hpp"
#include "device/order/retired_memory.hpp"
#include "device/order/stream_scope.hpp"
#include "device/runtimes.hpp"

namespace viewbridge::cuda {
namespace {

using core::cuda::context_of;
using core::cuda::InContext;

/// The driver waits for the work that may still use it.
void release(const core::Place& place, void* data) {
  const InContext scope(context_of(place.device));
  call(place.space == VB_CUDA_HOST_PINNED_SPACE ? driver().free_pinned : driver().free, data);
}

int try_allocate(std::int32_t space, void** data, std::size_t bytes) {
  constexpr unsigned for_every_stream = 1;
  constexpr unsigned for_every_context = 1;
  if (space == VB_CUDA_SPACE) return driver().allocate.function(data, bytes);
  if (space == VB_CUDA_UVM_SPACE) {
    return driver().allocate_managed.function(data, bytes, for_every_stream);
  }
  return driver().allocate_pinned.function(data, bytes, for_every_context);
}

/// Pinned and managed memory are backed by the host's, and the driver grants more than exists.
bool exceeds_machine(const core::Place& place, std::size_t bytes) {
  if (place.space == VB_CUDA_SPACE) return false;
  std::size_t limit = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  if (place.space == VB_CUDA_UVM_SPACE) {
    std::size_t on_device = 0;
    call(driver().total_memory, &on_device, place.device);
    limit += on_device;
  }
  return bytes > limit;
}

/// Whether more waits to be freed than is left, so that other libraries may soon run out.
bool is_short_of(std::int32_t space) {
  if (core::retired_bytes() <= core::most_retired_bytes) return false;
  std::size_t left = sysconf(_SC_AVPHYS_PAGES) * sysconf(_SC_PAGESIZE);
  std::size_t total = 0;
  if (space != VB_CUDA_HOST_PINNED_SPACE) call(driver().memory_info, &left, &total);
  return core::retired_bytes() > left;
}

class Cuda final : public core::NativeBackend {
 public:
  std::int32_t device_count() override {
    int count = 0;
    if (driver().library != nullptr) driver().device_count.function(&count);
    return count;
  }

  std::int32_t default_device() override {
    if (core::requested_device() != VB_ANY) return core::requested_device();
    Handle context = nullptr;
    call(driver().current_context, &context);
    int device = 0;
    if (context != nullptr) call(driver().current_device, &device);
    return device;
  }

  core::Memory allocate(const core::Place& place, std::size_t bytes,
                        const std::string& /*label*/) override {
    constexpr int out_of_memory = 2;
    if (exceeds_machine(place, bytes)) return {};
    const InContext scope(context_of(place.device));
    void* data = nullptr;
    if (core::StreamScope::current() == nullptr || is_short_of(place.space)) {
      core::free_retired_memory();
    }
    int status = try_allocate(place.space, &data, bytes);
    if (status == out_of_memory) {
      core::free_retired_memory();
      status = try_allocate(place.space, &data, bytes);
    }
    if (status == out_of_memory) return {};
    core::cuda::check("Allocating", status);
    return {data, [place, bytes](void* memory) {
              core::retire_memory(bytes, [place, memory] { release(place, memory); });
            }};
  }

  void copy_bytes(const core::Place& place, void* to, const void* from,
                  std::size_t bytes) override {
    const InContext scope(context_of(place.device));
    Handle stream = core::cuda_stream_on(place.device);
    core::run_unlocked([&] { call(driver().queue_copy, to, from, bytes, stream); });
  }

  void copy_elements(const core::Place& place, const vb_array& destination,
                     const vb_array& source) override {
    const InContext scope(context_of(place.device));
    launch_copy(place.device, core::plan_copy(destination, source),
                core::cuda_stream_on(place.device));
  }

  bool has_kernels() override { return has_compiler(); }

  bool try_fill(const vb_array& destination, const void* element) override {
    const InContext scope(context_of(destination.device));
    if (const int byte = core::memset_byte(destination, element); byte != VB_ANY) {
      const core::ByteRange range = core::byte_range(destination);
      call(driver().set_bytes, range.begin, static_cast<unsigned char>(byte), range.size,
           core::cuda_stream_on(destination.device));
      return true;
    }
    if (!has_compiler()) return false;
    launch_fill(destination.device,
                core::plan_copy(destination, core::repeated(element, destination)));
    return true;
  }

  std::optional<std::uint64_t> try_checksum(const vb_array& array) override {
    if (!has_compiler()) return std::nullopt;
    const InContext scope(context_of(array.device));
    const core::Place place{nullptr, VB_CUDA_SPACE, array.device};
    std::uint64_t checksum = 0;
    core::require_no_capture(place);
    const core::Buffer sum = core::take_buffer(
        core::describe_shape({VB_UINT, sizeof(checksum)}, 0, nullptr), place, "viewbridge::check");
    Handle stream = core::cuda_stream_on(array.device);
    call(driver().set_bytes, sum.array.data, static_cast<unsigned char>(0), sizeof(checksum),
         stream);
    launch_checksum(array.device, core::plan_copy(array, array), sum.array.data);
    copy_bytes(place, &checksum, sum.array.data, sizeof(checksum));
    core::cuda::wait_for_stream(array.device, stream);
    return checksum;
  }

  bool can_cast() override { return has_compiler(); }

  void queue_casts(const core::Place& place, const std::vector<vb_cast>& casts) override {
    const InContext scope(context_of(place.device));
    launch_casts(place.device, casts);
  }
};

// It is never destroyed, since arrays may die during exit.
[[maybe_unused]] const auto* const registered = core::native_backend(core::Vendor::cuda) = new Cuda;

}  // namespace
}  // namespace viewbridge::cuda
