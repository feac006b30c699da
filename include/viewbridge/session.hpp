#pragma once

#include <viewbridge/detail/api.hpp>
#include <viewbridge/detail/interpreter.hpp>
#include <viewbridge/gil.hpp>

namespace viewbridge {

/// Connects this library's Kokkos to the viewbridge package, or throws PythonError. If Python has
/// called `initialize`, that starts it. `Session` and every conversion imply this. In a module's
/// initializer it makes a broken installation fail at import.
inline void attach() {
  const Gil gil;
  detail::api();
}

/// Starts Python and leaves the GIL free, or joins the running interpreter.
///
/// Python finalizes only when the process exits, because NumPy cannot be imported twice.
class Session {
 public:
  Session() {
#ifdef VIEWBRIDGE_PYTHON_EXECUTABLE
    detail::start_python(VIEWBRIDGE_PYTHON_EXECUTABLE);
#else
    detail::start_python(nullptr);
#endif
    attach();
  }
  ~Session() {
    detail::flush_python_output();
    detail::end_python_at_exit<true>();
  }
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
};

}  // namespace viewbridge
