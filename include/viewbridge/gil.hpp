#pragma once

#include <Python.h>

#include <stdexcept>

namespace viewbridge {
namespace detail {

/// On all threads, so guarded by the GIL.
inline int open_gil_scopes = 0;

}  // namespace detail

/// Holds the GIL for a scope, on any thread. It nests. Only the host's own Python calls need one.
class Gil {
 public:
  Gil() : state_(acquire()) { ++detail::open_gil_scopes; }
  ~Gil() {
    --detail::open_gil_scopes;
    PyGILState_Release(state_);
  }
  Gil(const Gil&) = delete;
  Gil& operator=(const Gil&) = delete;

 private:
  static PyGILState_STATE acquire() {
    if (Py_IsInitialized() == 0) {
      throw std::runtime_error(
          "viewbridge: Python is not running. Create a viewbridge::Session first, and make no "
          "call once the process has begun to exit.");
    }
    return PyGILState_Ensure();
  }

  PyGILState_STATE state_;
};

}  // namespace viewbridge
