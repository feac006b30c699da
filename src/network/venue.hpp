// Decides whether a call runs on the CPU or on a GPU, and orders it against the work around it.
#pragma once

#include <viewbridge/abi.h>

#include "array/small_vector.hpp"
#include "device/order/ordering.hpp"
#include "network/runnable.hpp"

namespace viewbridge::network {

/// It lives inside the call's `StreamScope`.
class Venue {
 public:
  explicit Venue(const vb_instance* instance) : instance_(instance), order_(nullptr, instance) {}

  /// For each array of the call, which outlives this.
  void add(const vb_array& array) {
    if (core::needs_order(core::place_of(array))) add_ordered(array);
  }

  /// The memory of the GPU that a call on those arrays runs on, or `on_cpu`.
  core::Place place() const;

  void before_run();
  /// The kernel reads or writes memory in that space, which the host may go straight on to use.
  void note_use(std::int32_t space);
  /// Gives whether the host has waited for a GPU.
  bool after_run() const;

 private:
  void add_ordered(const vb_array& array);
  void order_gpu(core::Place gpu, core::Side side) const;

  const vb_instance* instance_;
  core::CallOrder order_;
  core::SmallVector<const vb_array*, 8> arrays_;  // one of each kind
  const vb_array* on_gpu_ = nullptr;  // the first in a GPU's own memory, or else a managed one
  bool waits_ = false;
};

}  // namespace viewbridge::network
