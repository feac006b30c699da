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

/// PyTorch's ROCm wheels bring a second runtime, which would find no GPU once the host's has
/// started. They ask for it by names with no version. This loads nothing, but tells the loader that
/// the host's copies have those names too. It is here, so that it searches the host's own paths.
VIEWBRIDGE_LOCAL inline void share_rocm() {
  for (const char* name : {"libamdhip64.so", "libhsa-runtime64.so", "libamd_comgr.so"}) {
    dlopen(name, RTLD_LAZY | RTLD_NOLOAD);
  }
}

/// The library has been found.
VIEWBRIDGE_LOCAL __attribute__((noinline)) inline void attach_kokkos() {
  if (known_runtime == nullptr) {
    // Arrays call back into this code for as long as they live.
    reopen_library_of(static_cast<const void*>(&kokkos_is_ready), RTLD_NODELETE);
#ifdef KOKKOS_ENABLE_HIP
    share_rocm();
#endif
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
