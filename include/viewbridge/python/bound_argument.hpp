// What the pybind11 and nanobind casters share.
#pragma once

#include <viewbridge/abi.h>

#include <type_traits>
#include <viewbridge/core/intent.hpp>
#include <viewbridge/python/api.hpp>
#include <viewbridge/python/conversion.hpp>

namespace viewbridge::detail {

/// The types that go to Python, and never come from it.
template <class T>
inline constexpr bool is_only_exported = std::is_same_v<T, AnyView>;
template <class View>
inline constexpr bool is_only_exported<In<View>> = true;
template <class Held>
inline constexpr bool is_only_exported<Marked<Held, Intent::in>> = true;

inline bool is_array(PyObject* object) { return api().is_array(object) != 0; }

/// Lives for as long as the call of a bound function, under the GIL. It holds the array even for
/// an unmanaged View, and orders Python after the function's kernels even if C++ keeps the View.
template <class View>
class BoundArgument {
 public:
  BoundArgument() = default;
  BoundArgument(BoundArgument&&) noexcept = default;
  BoundArgument& operator=(BoundArgument&&) noexcept = default;
  ~BoundArgument() {
    // If this is the last reference, its release does the ordering.
    if (tracker_.use_count() > 1 && table_->publish(runtime(), Codes<View>::space) != VB_OK) {
      PyErr_WriteUnraisable(nullptr);
    }
  }

  View load(PyObject* object) {
    table_ = &api();
    return import_view<View>("View argument", object, &tracker_);
  }

 private:
  const vb_api* table_ = nullptr;
  Tracker tracker_;
};

}  // namespace viewbridge::detail
