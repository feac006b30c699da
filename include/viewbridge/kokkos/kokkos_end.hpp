// The ends of Kokkos that it does not report: an exit without finalize, and a fork.
#pragma once

#include <pthread.h>

#include <Kokkos_Core.hpp>
#include <atomic>
#include <cstdlib>
#include <viewbridge/kokkos/instance.hpp>
#include <viewbridge/process/attributes.hpp>
#include <viewbridge/process/gate.hpp>

namespace viewbridge::detail {

class KokkosEnd;

/// Python's threads go on freeing while the host finalizes Kokkos.
using KokkosGate = Gate<KokkosEnd>;

class VIEWBRIDGE_LOCAL KokkosEnd {
 public:
  /// Kokkos says that it is initialized, but a fence would fail, and even a free on the host
  /// fences.
  static bool is_lost() { return has_queues && has_come; }

  /// Once Kokkos is initialized.
  static void watch() {
    KokkosGate::open();
    std::atexit(&note);                                       // runs before Kokkos's statics die
    if (has_queues) pthread_atfork(nullptr, nullptr, &note);  // a child does not inherit a GPU
  }

 private:
  static constexpr bool has_queues = !is_synchronous<Kokkos::DefaultExecutionSpace>();

  static void note() {
    KokkosGate::close_to_all();
    has_come = true;
  }

  static inline std::atomic<bool> has_come{false};
};

}  // namespace viewbridge::detail
