// Makes this program's or plugin's Kokkos known to the library.
#pragma once

#include <viewbridge/abi.h>

#include <Kokkos_Core.hpp>
#include <atomic>
#include <viewbridge/core/library.hpp>
#include <viewbridge/kokkos/kokkos_end.hpp>
#include <viewbridge/kokkos/kokkos_internals.hpp>
#include <viewbridge/kokkos/runtime.hpp>
#include <viewbridge/process/loader.hpp>

namespace viewbridge::detail {

/// Whether there is nothing more to set up.
VIEWBRIDGE_LOCAL inline std::atomic<bool> kokkos_is_ready{false};

/// The library has been found.
VIEWBRIDGE_LOCAL __attribute__((noinline)) inline void attach_kokkos() {
  if (known_runtime == nullptr) {
    // Arrays call back into this code for as long as they live.
    reopen_library_of(static_cast<const void*>(&kokkos_is_ready), RTLD_NODELETE);
    check(known_library.load()->attach(runtime()));
    known_runtime = runtime();
  }
  // No earlier: a global Session is older than a static Kokkos's list of hooks.
  if (Kokkos::is_initialized()) {
    ForeignRecord::watch_kokkos();
    kokkos_is_ready = true;
  }
}

VIEWBRIDGE_LOCAL inline const vb_runtime* host_runtime(Host /*host*/) {
  if (!kokkos_is_ready.load(std::memory_order_acquire)) attach_kokkos();
  return runtime();
}

/// The value may contain Views, which must not be freed after Kokkos::finalize.
VIEWBRIDGE_LOCAL inline void destroy_hosts_value(Host /*host*/, void (*destroy)(void*),
                                                 void* value) {
  const KokkosGate gate;
  if (!kokkos_is_ready || (gate.admits() && Kokkos::is_initialized())) destroy(value);
}

}  // namespace viewbridge::detail
