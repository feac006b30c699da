// Once Python finalizes, it ends any other thread that asks for the GIL, with `pthread_exit`. That
// unwinds the stack: destructors run without the GIL, and a `noexcept` frame aborts the process.
// So such a thread sleeps instead until the process ends, as it does from Python 3.14 on.
#pragma once

#include <Python.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <viewbridge/process/attributes.hpp>

namespace viewbridge::detail {

/// It stays true afterwards.
inline bool python_is_finalizing() {
#if PY_VERSION_HEX >= 0x030D0000
  return Py_IsFinalizing() != 0;
#else
  return _Py_IsFinalizing() != 0;
#endif
}

[[noreturn]] inline void park() {
  for (;;) pause();
}

/// For a scope that is left abnormally. On the main thread, that is the finalizer's own doing.
VIEWBRIDGE_COLD inline void park_if_ended() {
  if (python_is_finalizing() && syscall(SYS_gettid) != getpid()) park();
}

/// Parks a thread that Python ends before `disarm`. A compiler may drop the destructor from a
/// `noexcept` caller, so a function that has one should not be inlined there.
class ParkIfEnded {
 public:
  ParkIfEnded() = default;
  ~ParkIfEnded() {
    if (is_armed_) park_if_ended();
  }
  ParkIfEnded(const ParkIfEnded&) = delete;
  ParkIfEnded& operator=(const ParkIfEnded&) = delete;

  void disarm() { is_armed_ = false; }

 private:
  bool is_armed_ = true;
};

__attribute__((noinline)) inline PyGILState_STATE take_gil() {
  ParkIfEnded parking;
  const PyGILState_STATE state = PyGILState_Ensure();
  parking.disarm();
  return state;
}

}  // namespace viewbridge::detail
