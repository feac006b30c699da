#pragma once

#include <Python.h>

#include <stdexcept>

namespace viewbridge {

/// Holds the GIL for a scope, on any thread. It nests. Only the host's own Python calls need one.
class Gil {
 public:
  Gil() : state_(acquire()) {}
  ~Gil() { PyGILState_Release(state_); }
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
