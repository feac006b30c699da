// Finds the core's function table, and attaches this library's Kokkos. The caller holds the GIL.
#pragma once

#include <viewbridge/abi.h>

#include <stdexcept>
#include <string>
#include <viewbridge/detail/attributes.hpp>
#include <viewbridge/detail/loader.hpp>
#include <viewbridge/detail/python_error.hpp>
#include <viewbridge/detail/runtime.hpp>

namespace viewbridge::detail {

VIEWBRIDGE_COLD inline void require_abi_version(const vb_api& table) {
  if (table.version >= VB_ABI_VERSION) return;
  throw std::runtime_error("viewbridge: this program was compiled for ABI version " +
                           std::to_string(VB_ABI_VERSION) +
                           ", but the Python package has version " + std::to_string(table.version) +
                           ". Upgrade the package.");
}

VIEWBRIDGE_LOCAL inline const vb_api& api() {
  // Guarded by the GIL. A static initializer would deadlock, since an import can release the GIL.
  static const vb_api* table = nullptr;
  if (table == nullptr) {
    checked(PyImport_ImportModule("viewbridge"), "viewbridge::attach");
    const auto* found = static_cast<const vb_api*>(PyCapsule_Import(VB_API_CAPSULE, 0));
    if (found == nullptr) throw_python_error("viewbridge::attach");
    require_abi_version(*found);
    // Python arrays call back into this library for as long as they live.
    reopen_library_of(static_cast<const void*>(&table), RTLD_NODELETE);
    check(found->attach(runtime()), "viewbridge::attach");
    table = found;
  }
  return *table;
}

}  // namespace viewbridge::detail
