// HIP memory, through AMD's runtime alone.
#include <atomic>

#include "array/array.hpp"
#include "array/blocking.hpp"
#include "array/requirement.hpp"
#include "device/backend.hpp"
#include "device/hip/copy_kernels.hpp"
#include "device/hip/runtime.hpp"
#include "device/order/stream_scope.hpp"
#include "device/runtimes.hpp"

namespace viewbridge::hip {
namespace {

int try_allocate(std::int32_t space, void** data, std::size_t bytes) {
  if (space == VB_HIP_SPACE) return runtime().allocate.function(data, bytes);
  if (space == VB_HIP_MANAGED_SPACE) {
    return runtime().allocate_managed.function(data, bytes, managed_for_every_stream);
  }
  return runtime().allocate_pinned.function(data, bytes, pinned_for_every_device);
}

class Hip final : public core::NativeBackend {
 public:
  std::int32_t device_count() override {
    int count = 0;
    if (load_runtime() == nullptr) return 0;
    if (runtime().device_count.function(&count) == 0) return count;
    runtime().take_last_error.function();
    return 0;
  }

  std::int32_t default_device() override {
    int device = core::requested_device();
    if (device == VB_ANY) call(runtime().get_device, &device);
    return device;
  }

  /// For VB_ANY, on the devices that it has been asked about.
  void wait(std::int32_t device) override {
    constexpr std::int32_t most_devices = 64;
    if (device != VB_ANY) {
      if (find_runtime() == nullptr) return;
      used_devices_ |= std::uint64_t{1} << (device % most_devices);
      const OnDevice scope(device);
      return core::run_unlocked([] { call(runtime().wait_for_device); }, core::device_blocker);
    }
    for (std::int32_t each = 0; each < most_devices; ++each) {
      if (((used_devices_ >> each) & 1U) != 0) wait(each);
    }
  }

  core::Memory allocate(const core::Place& place, std::size_t bytes,
                        const std::string& /*label*/) override {
    const OnDevice scope(place.device);
    void* data = nullptr;
    const int status = try_allocate(place.space, &data, bytes);
    if (status == out_of_memory) {
      runtime().take_last_error.function();
      return {};
    }
    check("Allocating", status);
    // Both wait for the work that may still use it.
    const bool is_pinned = place.space == VB_HIP_HOST_PINNED_SPACE;
    const auto free = (is_pinned ? runtime().free_pinned : runtime().free).function;
    return {data, [free](void* memory) { core::run_unlocked([&] { free(memory); }); }};
  }

  void copy_bytes(const core::Place& place, void* to, const void* from,
                  std::size_t bytes) override {
    const OnDevice scope(place.device);
    Handle stream = core::stream_on(place);
    core::run_unlocked(
        [&] { call(runtime().queue_copy, to, from, bytes, infer_direction, stream); });
  }

  void copy_elements(const core::Place& place, const vb_array& destination,
                     const vb_array& source) override {
    core::require_natural_alignment(destination);
    core::require_natural_alignment(source);
    launch_copy(place, destination, source);
  }

  bool has_kernels() override { return core::can_compile_for(core::Vendor::hip); }

  /// Without hipRTC, `queue_casts` says what is missing.
  bool can_cast() override { return true; }

  void queue_casts(const core::Place& place, const std::vector<vb_cast>& casts) override {
    launch_casts(place, casts);
  }

 private:
  std::atomic<std::uint64_t> used_devices_ = 0;
};

// It is never destroyed, since arrays may die during exit.
[[maybe_unused]] const auto* const registered = core::native_backend(core::Vendor::hip) = new Hip;

}  // namespace
}  // namespace viewbridge::hip
