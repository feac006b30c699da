#include "device/backend.hpp"

#include <array>

#include "array/errors.hpp"
#include "array/requirement.hpp"
#include "device/order/stream_scope.hpp"
#include "device/runtimes.hpp"

namespace viewbridge::core {
namespace {

class KokkosBackend final : public Backend {
 public:
  Memory allocate(const Place& place, std::size_t bytes, const std::string& label) override {
    void* data = nullptr;
    if (place.runtime->allocate(place.space, label.c_str(), bytes, &data) != nullptr) return {};
    // Kokkos waits for the device before it frees, and aborts if it has been finalized.
    return {data, [place](void* memory) {
              if (is_live(place.runtime)) place.runtime->deallocate(place.space, memory);
            }};
  }

  void copy_bytes(const Place& place, void* to, const void* from, std::size_t bytes) override {
    check_kokkos(queue_on_stream(place, place.runtime->copy_bytes, to, from, bytes));
  }

  void copy_elements(const Place& place, const vb_array& destination,
                     const vb_array& source) override {
    require_natural_alignment(destination);
    require_natural_alignment(source);
    check_kokkos(queue_on_stream(place, place.runtime->queue_copy, &destination, &source));
  }
};

}  // namespace

bool prefers_kokkos_backend = false;

NativeBackend*& native_backend(Vendor vendor) {
  static std::array<NativeBackend*, 4> backends{};
  return backends.at(static_cast<std::size_t>(vendor));
}

Backend& kokkos_backend() {
  static KokkosBackend backend;
  return backend;
}

Backend& backend_for(const Place& place) {
  const SpaceInfo& space = space_info(place.space);
  const bool kokkos_can = has_gpu_space(place.runtime, place.space) && is_live(place.runtime);
  if (kokkos_can && (space.vendor != Vendor::cuda || prefers_kokkos_backend)) {
    return kokkos_backend();
  }
  NativeBackend* native = native_backend(space.vendor);
  if (native != nullptr && native->device_count() > 0) return *native;
  throw Refusal(std::string("nothing in this process can work on memory in ") + space.name +
                ". Initialize a Kokkos that has that space.");
}

}  // namespace viewbridge::core
