// Finds the package's table, and through it the library. The caller holds the GIL.
#pragma once

#include <viewbridge/python/table.h>

#include <stdexcept>
#include <viewbridge/core/keeper.hpp>
#include <viewbridge/core/parameter.hpp>
#include <viewbridge/kokkos/attach.hpp>
#include <viewbridge/process/attributes.hpp>
#include <viewbridge/python/python_end.hpp>
#include <viewbridge/python/python_error.hpp>

namespace viewbridge::detail {

// Guarded by the GIL. A static initializer would deadlock, since an import can release the GIL.
VIEWBRIDGE_LOCAL inline const vb_api* attached_api = nullptr;

VIEWBRIDGE_LOCAL __attribute__((noinline)) inline void attach_to_package() {
  PythonEnd::refuse_second_start();
  checked(PyImport_ImportModule("viewbridge"), "viewbridge::attach");
  const auto* found = static_cast<const vb_api*>(PyCapsule_Import(VB_API_CAPSULE, 0));
  if (found == nullptr || found->version != VB_ABI_VERSION) {
    PyErr_Clear();
    throw std::runtime_error(VB_REBUILD_MESSAGE);
  }
  known_library = found->library;
  packages_gil_scopes = found->open_gil_scopes;
  reopen_library_of(static_cast<const void*>(&attached_api), RTLD_NODELETE);
  if (!PythonEnd::watch([] { attached_api = nullptr; })) throw_python_error("viewbridge::attach");
  attached_api = found;
}

VIEWBRIDGE_LOCAL inline const vb_api& api() {
  if (attached_api == nullptr) attach_to_package();
  host_runtime(Host());
  return *attached_api;
}

VIEWBRIDGE_LOCAL inline const vb_library* pythons_library(Host /*host*/) {
  if (Py_IsInitialized() == 0) return nullptr;
  const Gil gil;
  return api().library;
}

inline Kept keep_object(Host /*host*/, PyObject* object) {
  return Kept(new Boxed<Object>(Object::borrow(object)));
}

template <class Action>
void run_as_host(Host /*host*/, const Action& action) {
  const HostCode host;
  action();
}

template <>
struct Parameter<Object> {
  static vb_wanted wanted() { return {VB_OBJECT_ARGUMENT, {}, nullptr}; }

  static Object from(const vb_argument& argument) {
    if (argument.kind != VB_OBJECT_ARGUMENT) convert(argument, wanted());
    return Object::borrow(static_cast<PyObject*>(argument.value));
  }
};

}  // namespace viewbridge::detail
