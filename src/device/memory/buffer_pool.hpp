// Short-lived arrays from one pool, since pinning memory, or first touching it, costs more than
// copying into it. A call that repeats gets the same addresses again.
#pragma once

#include <viewbridge/abi.h>

#include "array/bindings.hpp"
#include "array/errors.hpp"
#include "array/space.hpp"

namespace viewbridge::core {

/// Its memory goes back to the pool with the last reference to `array.keeper`, while work on it may
/// still be queued. So each stream has buffers of its own, and a graph holds those of its capture.
struct Buffer {
  vb_array array{};
  Kept keeper;

  explicit operator bool() const { return static_cast<bool>(keeper); }
};

/// `pattern` has no gaps and no negative strides, and `label` is a literal. With an empty one, the
/// tools hear of no allocation.
Buffer take_buffer(const vb_array& pattern, const Place& place, const char* label);

void free_idle_buffers();

/// Memory that the pool only keeps for later is no reason for an allocation to fail.
template <class Allocate>
auto reclaiming(const Allocate& allocate) {
  try {
    return allocate();
  } catch (const OutOfMemory&) {
    free_idle_buffers();
    return allocate();
  }
}

}  // namespace viewbridge::core
