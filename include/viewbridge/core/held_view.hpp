#pragma once

#include <Python.h>

#include <Kokkos_Core.hpp>
#include <viewbridge/python/parking.hpp>

namespace viewbridge::detail {

/// A copy of a View, which threads that share the View may make at the same time.
template <class View>
struct HeldView {
  explicit HeldView(const View& source) { assign(source); }
  HeldView(const HeldView& other) : HeldView(other.view) {}
  HeldView& operator=(const HeldView&) = delete;
  ~HeldView() {
    if (needs_gil()) assign(View());
  }

  View view;

 private:
  /// A Kokkos with only the Serial back end may count references without atomics. The core counts
  /// under the GIL, so then this must too.
  static bool needs_gil() {
#if defined(KOKKOS_ENABLE_SERIAL_ATOMICS) || defined(KOKKOS_ENABLE_ATOMICS_BYPASS)
    return Py_IsInitialized() != 0;
#else
    return false;
#endif
  }

  void assign(const View& source) noexcept {
    if (needs_gil()) {
      const PyGILState_STATE state = take_gil();
      view = source;
      PyGILState_Release(state);
    } else {
      view = source;
    }
  }
};

}  // namespace viewbridge::detail
