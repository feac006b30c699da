#pragma once

#include <Python.h>

#include <stdexcept>
#include <viewbridge/detail/host_state.hpp>
#include <viewbridge/detail/parking.hpp>
#include <viewbridge/detail/python_end.hpp>
#include <viewbridge/detail/python_hooks.hpp>

namespace viewbridge {
namespace detail {

/// On all threads, so guarded by the GIL.
inline int open_gil_scopes = 0;

}  // namespace detail

/// Holds the GIL for a scope, on any thread. It nests. Only the host's own Python calls need one.
///
/// Floating-point traps are off in that scope. Afterwards the host has its floating-point state,
/// its OpenMP settings and its CPUs back.
// The tag keeps the loader from binding to the smaller class of a library with older headers.
class __attribute__((abi_tag("host"))) Gil {
 public:
  Gil() : state_(acquire()) {
    ++detail::open_gil_scopes;
    detail::PythonEnd::note_gil_taken();
    if (host_.is_watched()) detail::PythonHooks::begin_watch();
  }
  ~Gil() {
    if (detail::python_is_finalizing()) {
      detail::park_if_ended();
      return;
    }
    if (host_.is_watched()) detail::PythonHooks::end_watch();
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
    return detail::take_gil();
  }

  detail::HostState host_;
  PyGILState_STATE state_;
};

}  // namespace viewbridge
