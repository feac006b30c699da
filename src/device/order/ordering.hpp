// Orders Kokkos's work against that of Python's array libraries.
//
// Inside a `StreamScope` that has a stream, only that stream counts. Otherwise the whole device
// does: by an event on CUDA, and by a wait on the host on other back ends and with old drivers.
#pragma once

#include <viewbridge/abi.h>

#include <cstdint>
#include <optional>

#include "array/small_vector.hpp"
#include "array/space.hpp"
#include "device/order/ordering_mode.hpp"

namespace viewbridge::core {

/// Where the next access to some memory comes from.
enum class Side : std::uint8_t { host, device };

/// Memory in `space` on the device that `runtime` uses.
Place place_in(const vb_runtime& runtime, std::int32_t space);

/// Nothing for memory that the vendor does not know. It never starts a vendor's runtime.
std::optional<Location> locate(Vendor vendor, const void* data);

/// Fills in the device, which the headers leave open.
void resolve_device(vb_array& array);

/// Whether work on this memory can outlast the call that started it.
inline bool needs_order(const Place& place) {
  return place.space != VB_HOST_SPACE ||
         (place.runtime != nullptr && place.runtime->asynchronous != 0);
}

/// What `side` does from now on runs after all the work queued at `place` so far.
void order_after_queued(const Place& place, Side side);

/// Orders whatever can read `space` after the work that Kokkos has queued.
inline void publish(const vb_runtime& runtime, std::int32_t space) {
  order_after_queued(place_in(runtime, space), host_can_read(space) ? Side::host : Side::device);
}

/// Waits on the host for every attached Kokkos, and for every GPU that this process has used.
void fence_all();

/// As `order_after_queued`, for a destructor. The next call reports an error.
void order_before_release(const Place& place, Side side) noexcept;

/// Counts host arrays over pinned or managed memory. While Python holds one, any call may read it.
void count_host_reader(int change);

/// The ordering of one call of a model, inside that call's `StreamScope`.
class CallOrder {
 public:
  /// With no `runtime`, only the arrays count. With no `instance`, every instance does.
  CallOrder(const vb_runtime* runtime, const vb_instance* instance)
      : runtime_(runtime), instance_(instance) {
    if (runtime != nullptr && runtime->asynchronous != 0) add_default_place();
  }

  void add(const vb_array& array, Side side) {
    if (needs_order(place_of(array))) add_place(place_of(array), side);
  }
  void before_call() const {
    if (has_work()) order_before();
  }
  void after_call() const {
    if (has_work()) order_after();
  }

 private:
  struct Use {
    Place place;
    Side side;
  };

  bool has_work() const { return uses_.size() != 0 || instance_ != nullptr; }
  void order_before() const;
  void order_after() const;
  void add_default_place();
  void add_place(const Place& place, Side side);

  const vb_runtime* runtime_;
  const vb_instance* instance_;
  bool host_waits_for_instance_ = false;  // even if the call runs on its stream
  SmallVector<Use, 4> uses_;              // those that ordering `instance_` does not cover
};

}  // namespace viewbridge::core
