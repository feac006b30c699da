#pragma once

#include <Python.h>

#include <utility>
#include <viewbridge/python/gil.hpp>
#include <viewbridge/python/parking.hpp>
#include <viewbridge/python/python_end.hpp>

namespace viewbridge {

/// An owning handle to a Python object. It takes the GIL itself, and may outlive Python.
class Object {
 public:
  Object() = default;
  Object(const Object& other) : Object(borrow(other.object_)) {}
  Object(Object&& other) noexcept : object_(other.release()) {}
  Object& operator=(Object other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Object() {
    if (object_ != nullptr) drop(object_);
  }

  /// Takes over the caller's reference.
  static Object steal(PyObject* object) noexcept {
    Object result;
    result.object_ = object;
    return result;
  }

  /// Adds a reference of its own.
  static Object borrow(PyObject* object) {
    if (object != nullptr && Py_IsInitialized() != 0) {
      const PyGILState_STATE state = detail::take_gil();
      Py_INCREF(object);
      PyGILState_Release(state);
    }
    return steal(object);
  }

  /// Lends the pointer, which may be null.
  PyObject* get() const noexcept { return object_; }
  /// Gives the reference to the caller.
  [[nodiscard]] PyObject* release() noexcept { return std::exchange(object_, nullptr); }
  /// Whether it is not null.
  explicit operator bool() const noexcept { return object_ != nullptr; }

 private:
  __attribute__((noinline)) static void drop(PyObject* object) noexcept {
    const auto release = [](void* reference) {
      const detail::WithoutTraps without_traps;  // a finalizer may compute
      Py_DECREF(static_cast<PyObject*>(reference));
    };
    detail::PythonEnd::unless_too_late(release, object);
  }

  PyObject* object_ = nullptr;
};

}  // namespace viewbridge
