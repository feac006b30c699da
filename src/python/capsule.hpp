// C++ values inside Python objects.
#pragma once

#include <memory>
#include <utility>

#include "python/errors.hpp"

namespace viewbridge::python {

/// A capsule that owns a `T`, which has a `capsule_name`.
template <class T>
nb::object capsule_of(T value) {
  auto held = std::make_unique<T>(std::move(value));
  nb::object capsule = checked(PyCapsule_New(held.get(), T::capsule_name, [](PyObject* self) {
    const nb::error_scope pending;  // the release may run Python code
    delete static_cast<T*>(PyCapsule_GetPointer(self, T::capsule_name));
  }));
  (void)held.release();
  return capsule;
}

/// Null for any other object, and for none.
template <class T>
T* contents_of(nb::handle capsule) {
  if (PyCapsule_IsValid(capsule.ptr(), T::capsule_name) == 0) return nullptr;
  return static_cast<T*>(PyCapsule_GetPointer(capsule.ptr(), T::capsule_name));
}

}  // namespace viewbridge::python
