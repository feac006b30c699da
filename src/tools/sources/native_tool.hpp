// A tool that is not ours: a library, or callbacks that the host has set.
#pragma once

#include <array>
#include <atomic>
#include <string>
#include <utility>

#include "tools/slots.hpp"

extern "C" void kokkosp_finalize_library();  // ours

namespace viewbridge::tools {

/// Its callbacks may change while other threads call them.
class NativeTool {
 public:
  Callback at(std::size_t position) const {
    return callbacks_[position].load(std::memory_order_relaxed);
  }

  template <Slot S>
  auto* get() const {
    return reinterpret_cast<typename SlotType<S>::Function*>(at(position_of(S)));
  }

  template <Slot S, class... Arguments>
  void call(const Arguments&... arguments) const {
    auto* callback = get<S>();
    if (callback == nullptr) return;
    const SlotSet before = std::exchange(running, running | set_of(S));
    callback(arguments...);
    running = before;
  }

  /// A host's callback may chain to the one that it replaced, which was ours and calls the host's.
  template <Slot S>
  bool is_running() const {
    return get<S>() != nullptr && has(running, S);
  }

  void set(std::size_t position, Callback callback) { callbacks_[position] = callback; }

  /// Takes the callbacks of a library that `dlopen` gave.
  void load(void* library);

  SlotSet slots() const;
  bool is_same_as(const NativeTool& other) const;
  /// Whether it has a slot that Kokkos fences for, and does not decline that.
  bool wants_fences() const;

 private:
  static inline thread_local SlotSet running = 0;
  std::array<std::atomic<Callback>, slot_count> callbacks_{};
};

/// Whether that is the `finalize` callback of this very library.
bool is_ours(Callback finalize);

/// Null, after a message on stderr, if that fails.
void* open_tool_library(const std::string& path);

}  // namespace viewbridge::tools
