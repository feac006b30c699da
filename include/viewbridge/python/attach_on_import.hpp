// Attaches an extension module that never calls `viewbridge::attach`, so that `kokkos.initialize`
// reaches its Kokkos before its first kernel.
#pragma once

#include <Python.h>

#include <exception>
#include <viewbridge/process/attributes.hpp>
#include <viewbridge/python/api.hpp>

namespace viewbridge::detail {

VIEWBRIDGE_LOCAL inline int attach_quietly(void* /*context*/) {
  try {
    api();
  } catch (const std::exception&) {
    return 0;  // the first conversion tries again, and can report why it fails
  }
  return 0;
}

/// Kokkos's own statics may not exist yet, so this leaves the work to Python's next instruction.
VIEWBRIDGE_LOCAL inline bool schedule_attach() noexcept {
  if (Py_IsInitialized() == 0) return false;
  reopen_library_of(reinterpret_cast<const void*>(&attach_quietly), RTLD_NODELETE);
  return Py_AddPendingCall(&attach_quietly, nullptr) == 0;
}

VIEWBRIDGE_LOCAL inline const bool attach_is_scheduled = schedule_attach();

}  // namespace viewbridge::detail
