// Makes a Python object of whatever owns an unmanaged View's memory.
#pragma once

#include <Python.h>

#include <Kokkos_Core.hpp>
#include <type_traits>
#include <utility>
#include <viewbridge/kokkos/kokkos_internals.hpp>
#include <viewbridge/python/python_error.hpp>
#include <viewbridge/python/object.hpp>

namespace viewbridge::detail {

/// Whether `T` is one of pybind11's or nanobind's handles.
template <class T, class = void>
inline constexpr bool is_binding_handle = false;
template <class T>
inline constexpr bool is_binding_handle<T, std::void_t<decltype(std::declval<const T&>().ptr())>> =
    std::is_same_v<decltype(std::declval<const T&>().ptr()), PyObject*>;

template <class T>
inline constexpr bool is_python_object =
    std::is_same_v<T, PyObject*> || std::is_same_v<T, Object> || is_binding_handle<T>;

template <class T>
PyObject* pointer_of(const T& object) {
  if constexpr (std::is_same_v<T, Object>) {
    return object.get();
  } else if constexpr (is_binding_handle<T>) {
    return object.ptr();
  } else {
    return object;
  }
}

template <class T, class = void>
inline constexpr bool is_container = false;
template <class T>
inline constexpr bool is_container<T, std::void_t<typename T::allocator_type>> = true;

template <class Value>
void destroy_held(PyObject* capsule) {
  // The value may contain Views, which must not be freed after Kokkos::finalize.
  const KokkosGate gate;
  if (gate.admits() && Kokkos::is_initialized()) {
    delete static_cast<Value*>(PyCapsule_GetPointer(capsule, nullptr));
  }
}

/// The caller holds the GIL.
template <class Owner>
Object hold(Owner&& owner) {
  using Value = std::decay_t<Owner>;
  if constexpr (is_python_object<Value>) {
    return Object::borrow(pointer_of(owner));
  } else {
    static_assert(!std::is_pointer_v<Value>, "viewbridge: a raw pointer cannot be an owner");
    static_assert(!std::is_lvalue_reference_v<Owner> || !is_container<Value>,
                  "viewbridge: a copy of a container owns other memory; move it in");
    auto* value = new Value(std::forward<Owner>(owner));
    PyObject* capsule = PyCapsule_New(value, nullptr, &destroy_held<Value>);
    if (capsule == nullptr) delete value;
    return checked(capsule, "to_python");
  }
}

}  // namespace viewbridge::detail
