#pragma once

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <viewbridge/process/attributes.hpp>

namespace viewbridge::detail {

/// Lets the thread that ends something wait for the others that are using it, and turns them away
/// from then on. There is one gate for each `Subject`.
template <class Subject>
class VIEWBRIDGE_LOCAL Gate {
 public:
  /// Enters for a scope.
  Gate() {
    ++entered_here;
    ++entered;
  }
  ~Gate() {
    --entered;
    --entered_here;
  }
  Gate(const Gate&) = delete;
  Gate& operator=(const Gate&) = delete;

  bool admits() const { return !is_closed || has_closed_here; }

  static void open() {
    [[maybe_unused]] static const int once =
        pthread_atfork(nullptr, nullptr, [] { entered = entered_here; });
    is_closed = false;
    has_closed_here = false;
  }

  /// By default it gives up, since a thread inside may be waiting for this one.
  static void close(long patience_ms = 2000) {
    has_closed_here = true;
    is_closed = true;
    for (; entered > entered_here && patience_ms > 0; --patience_ms) usleep(1000);
  }

  /// The same, and turns this thread away too.
  static void close_to_all() {
    close();
    has_closed_here = false;
  }

 private:
  static inline std::atomic<int> entered{0};
  static inline std::atomic<bool> is_closed{false};
  static inline thread_local int entered_here = 0;
  static inline thread_local bool has_closed_here = false;
};

}  // namespace viewbridge::detail
