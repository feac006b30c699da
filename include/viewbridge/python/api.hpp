// Finds the core's function table, and attaches this library's Kokkos. The caller holds the GIL.
#pragma once

#include <viewbridge/abi.h>

#include <stdexcept>
#include <string>
#include <viewbridge/process/attributes.hpp>
#include <viewbridge/process/loader.hpp>
#include <viewbridge/python/python_end.hpp>
#include <viewbridge/python/python_error.hpp>
#include <viewbridge/kokkos/runtime.hpp>

namespace viewbridge::detail {

VIEWBRIDGE_COLD inline void require_abi_version(const vb_api& table) {
  if (table.version >= VB_ABI_VERSION) return;
  throw std::runtime_error("viewbridge: this program was compiled for ABI version " +
                           std::to_string(VB_ABI_VERSION) +
                           ", but the Python package has version " + std::to_string(table.version) +
                           ". Upgrade the package.");
}

// Guarded by the GIL. A static initializer would deadlock, since an import can release the GIL.
VIEWBRIDGE_LOCAL inline const vb_api* attached_api = nullptr;
/// The same, once there is nothing more to set up.
VIEWBRIDGE_LOCAL inline const vb_api* ready_api = nullptr;

VIEWBRIDGE_LOCAL inline void attach_to_core() {
  PythonEnd::refuse_second_start();
  checked(PyImport_ImportModule("viewbridge"), "viewbridge::attach");
  const auto* found = static_cast<const vb_api*>(PyCapsule_Import(VB_API_CAPSULE, 0));
  if (found == nullptr) throw_python_error("viewbridge::attach");
  require_abi_version(*found);
  // Python arrays call back into this library for as long as they live.
  reopen_library_of(static_cast<const void*>(&attached_api), RTLD_NODELETE);
  if (!PythonEnd::watch([] { attached_api = ready_api = nullptr; })) {
    throw_python_error("viewbridge::attach");
  }
  check(found->attach(runtime()), "viewbridge::attach");
  attached_api = found;
}

VIEWBRIDGE_LOCAL inline const vb_api& api() {
  if (ready_api != nullptr) return *ready_api;
  if (attached_api == nullptr) attach_to_core();
  // No earlier: a global Session is older than a static Kokkos's list of hooks.
  if (Kokkos::is_initialized()) {
    PythonRecord::watch_kokkos();
    ready_api = attached_api;
  }
  return *attached_api;
}

}  // namespace viewbridge::detail
