#include "device/sycl/driver.hpp"

#include <string>

#include "array/blocking.hpp"
#include "array/errors.hpp"
#include "device/backend.hpp"
#include "device/order/stream_scope.hpp"
#include "device/runtimes.hpp"
#include "device/sycl/dialect.hpp"

namespace viewbridge::sycl {
namespace {

/// Only the Kokkos of `place` fences what is launched on its default queue.
const vb_sycl& calls_at(const core::Place& place) {
  const bool has_own = core::has_gpu_space(place.runtime, place.space);
  const vb_sycl* const calls = has_own ? place.runtime->sycl : hosts_calls();
  if (calls == nullptr) throw core::Refusal("expected a Kokkos with SYCL, but it has ended.");
  return *calls;
}

/// Null is the default instance's.
void* queue_for(const core::Place& place) {
  void* const queue = core::stream_on(place);
  if (queue == nullptr && core::is_live(place.runtime) && place.runtime->device() != place.device) {
    throw core::Refusal("expected arrays on SYCL device " +
                        std::to_string(place.runtime->device()) +
                        ", which Kokkos uses, got some on " + std::to_string(place.device) +
                        ". Pass an instance of that device first.");
  }
  return queue;
}

/// It orders queues by waits on the host. A barrier would also wait for dpnp's tasks, which need
/// the GIL, and may free a View, which fences the queue that has the barrier.
class HostsDriver final : public core::GpuDriver {
 public:
  void wait(std::int32_t device, void* queue) override {
    if (queue != nullptr) {
      const vb_sycl& calls = calls_at({nullptr, VB_SYCL_DEVICE_USM_SPACE, device});
      core::run_unlocked([&] { core::check_kokkos(calls.wait(queue)); }, core::device_blocker);
    } else if (core::NativeBackend* const python = core::native_backend(core::Vendor::sycl)) {
      python->wait(device);
    }
  }

  std::optional<core::Location> locate(const void* data) override {
    core::Location found{VB_HOST_SPACE, 0};
    if (const vb_sycl* const calls = hosts_calls())
      found.space = calls->locate(data, &found.device);
    return found.space != VB_HOST_SPACE ? std::optional(found) : std::nullopt;
  }

  bool has_compiler() override {
    const vb_sycl* const calls = hosts_calls();
    return calls != nullptr && calls->compile != nullptr;
  }

  vb_gpu describe(const core::Place& place) override {
    vb_gpu gpu{};
    core::check_kokkos(calls_at(place).describe(queue_for(place), &gpu));
    return gpu;
  }

 private:
  void* compile(const core::Place& place, const core::KernelSource& source) override {
    const std::string text = translate(source);
    const vb_sycl& calls = calls_at(place);
    void* const queue = queue_for(place);
    void* kernel = nullptr;
    core::run_unlocked(
        [&] { core::check_kokkos(calls.compile(queue, text.c_str(), entry_name, &kernel)); });
    return kernel;
  }

  void submit(const core::Place& place, const vb_launch& launch) override {
    core::check_kokkos(calls_at(place).launch(queue_for(place), &launch));
  }
};

}  // namespace

const vb_sycl* hosts_calls() {
  const vb_runtime* const kokkos = core::runtime_with(VB_SYCL_DEVICE_USM_SPACE);
  return kokkos != nullptr ? kokkos->sycl : nullptr;
}

core::GpuDriver* find_hosts_driver() {
  static auto* const driver = new HostsDriver;  // never destroyed, since arrays may die during exit
  return hosts_calls() != nullptr ? driver : nullptr;
}

}  // namespace viewbridge::sycl
