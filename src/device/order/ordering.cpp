#include "device/order/ordering.hpp"

#include <atomic>
#include <vector>

#include "array/blocking.hpp"
#include "array/errors.hpp"
#include "array/space.hpp"
#include "device/backend.hpp"
#include "device/drivers/cuda_driver.hpp"
#include "device/order/retired_memory.hpp"
#include "device/order/stream_scope.hpp"
#include "device/runtimes.hpp"

namespace viewbridge::core {
namespace {

std::atomic<int> host_readers = 0;

template <class Wait>
void block_on(const Wait& wait, Blocker runner = blocker) {
  if (ordering_mode() != OrderingMode::none) run_unlocked(wait, runner);
}

bool is_cuda(const Place& place) { return space_info(place.space).vendor == Vendor::cuda; }

/// What a function reads on the host is no part of its graph.
bool has_host_readers() { return host_readers > 0 && !cuda::OwnCapture::is_on_this_thread(); }

bool has_events() { return ordering_mode() == OrderingMode::events && cuda::can_order(); }

void wait_on_host(const Place& place) {
  if (is_cuda(place) && cuda::is_loaded()) {
    block_on([&] { cuda::synchronize(place.device); }, device_blocker);
  } else if (is_live(place.runtime) && place.runtime->asynchronous != 0) {
    block_on([&] { check_kokkos(place.runtime->fence()); });
  } else if (vendor_of(place.space) == Vendor::hip && ordering_mode() != OrderingMode::none) {
    native_backend(Vendor::hip)->wait(place.device);
  }
}

/// Whether waiting for the work at `waited` also waits for that at `place`.
bool covers(const Place& waited, const Place& place) {
  if (!is_cuda(place) && place.runtime != nullptr) return waited.runtime == place.runtime;
  return space_info(waited.space).vendor == space_info(place.space).vendor &&
         waited.device == place.device;
}

void order_kokkos_and_cuda(const Place& place, Side side) {
  if (const Stream* const stream = stream_at(place)) {
    side == Side::host ? stream->wait() : stream->join();
  } else if (side == Side::device && is_cuda(place) && has_events()) {
    cuda::order(place.device, cuda::every_stream, cuda::every_stream);
  } else {
    wait_on_host(place);
  }
}

void wait_for_sycl_queues(std::int32_t device) {
  NativeBackend* sycl = native_backend(Vendor::sycl);
  if (sycl != nullptr && ordering_mode() != OrderingMode::none) sycl->wait(device);
}

}  // namespace

Place place_in(const vb_runtime& runtime, std::int32_t space) {
  const std::int32_t device = device_can_read(space) && is_live(&runtime) ? runtime.device() : 0;
  return {&runtime, space, device == VB_ANY ? 0 : device};
}

std::optional<Location> locate(Vendor vendor, const void* data) {
  if (vendor == Vendor::cuda) return cuda::locate(data);
  GpuDriver* const driver = driver_for(vendor);
  return driver != nullptr ? driver->locate(data) : std::nullopt;
}

[[gnu::noinline]] void resolve_device(vb_array& array) {
  if (array.device != VB_ANY) return;
  if (is_cuda(place_of(array)) && cuda::has_one_device()) {
    array.device = 0;
    return;
  }
  // One Kokkos can allocate on several devices, and a View does not say on which.
  const auto location =
      !host_can_read(array.space) ? locate(vendor_of(array.space), array.data) : std::nullopt;
  if (location) {
    array.device = location->device;
  } else {
    array.device = array.runtime != nullptr ? place_in(*array.runtime, array.space).device : 0;
  }
}

void order_after_queued(const Place& place, Side side) {
  if (!needs_order(place)) return;
  cuda::report_earlier_error();
  order_kokkos_and_cuda(place, side);
  if (retired_bytes() > most_retired_bytes && is_cuda(place) && StreamScope::current() == nullptr) {
    free_retired_memory();
  }
  if (vendor_of(place.space) == Vendor::sycl && stream_at(place) == nullptr) {
    wait_for_sycl_queues(place.device);
  }
}

void fence_all() {
  cuda::OwnCapture::exclude();  // refuses during a capture, which Kokkos's fence would spoil
  for (const vb_runtime* runtime : attached_runtimes()) {
    wait_on_host({runtime, VB_HOST_SPACE, 0});
  }
  for (const std::int32_t device : cuda::active_devices()) {
    wait_on_host({nullptr, VB_CUDA_SPACE, device});
  }
  native_backend(Vendor::hip)->wait(VB_ANY);
  wait_for_sycl_queues(VB_ANY);
  free_dead_memory();
}

void order_before_release(const Place& place, Side side) noexcept {
  // dpnp holds its arrays until its kernels end, and then drops them from a task on the queue,
  // where waiting for that queue would never return.
  cuda::or_report_later([&] { order_kokkos_and_cuda(place, side); });
}

void count_host_reader(int change) { host_readers += change; }

/// Python may work on arrays that it kept, so a call without arrays is ordered too.
void CallOrder::add_default_place() {
  if (!is_live(runtime_)) return;
  if (instance_ == nullptr || (instance_->device != VB_ANY && has_host_readers())) {
    add_place(place_in(*runtime_, runtime_->default_space), Side::device);
  }
}

[[gnu::noinline]] void CallOrder::add_place(const Place& place, Side side) {
  if (device_can_read(place.space) && has_host_readers()) side = Side::host;
  if (instance_ != nullptr && place.runtime == runtime_) {
    if (place.space == VB_HOST_SPACE) {
      host_waits_for_instance_ = true;
      return;
    }
    const bool has_other_queues =
        vendor_of(place.space) == Vendor::sycl && stream_at(place) == nullptr;
    if (side == Side::device && place.device == instance_->device && !has_other_queues) return;
  }
  // Another device knows nothing of the instance's stream.
  if (instance_ != nullptr && place.device != instance_->device) host_waits_for_instance_ = true;
  for (Use& use : uses_) {
    if (covers(use.place, place)) {
      if (use.place.space == VB_HOST_SPACE) use.place = place;
      if (side == Side::host) use.side = Side::host;
      return;
    }
  }
  uses_.push_back({place, side});
}

void CallOrder::order_before() const {
  cuda::report_earlier_error();
  for (const Use& use : uses_) order_after_queued(use.place, use.side);
  if (instance_ == nullptr) return;
  if (const Stream* const stream = StreamScope::current()) {
    if (host_waits_for_instance_) stream->wait();
  } else if (instance_->fence != nullptr) {
    block_on([&] { check_kokkos(instance_->fence(instance_->handle)); });
  }
}

void CallOrder::order_after() const {
  const bool resumes_on_host = instance_ != nullptr && instance_->device == VB_ANY;
  const Stream* const stream = StreamScope::current();
  for (const Use& use : uses_) {
    // What Python did on the host is complete.
    if (!device_can_read(use.place.space)) continue;
    const bool is_elsewhere = resumes_on_host || (stream != nullptr && !stream->serves(use.place));
    order_after_queued(use.place, is_elsewhere ? Side::host : Side::device);
  }
  if (instance_ == nullptr || resumes_on_host) return;
  if (stream != nullptr) {
    stream->join();
  } else {
    const std::int32_t space = runtime_ != nullptr ? runtime_->default_space : VB_CUDA_SPACE;
    wait_on_host({runtime_, space, instance_->device});
    if (vendor_of(space) == Vendor::sycl) wait_for_sycl_queues(instance_->device);
  }
}

}  // namespace viewbridge::core
