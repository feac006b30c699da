// What the pybind11 and nanobind casters share.
#pragma once

#include <viewbridge/abi.h>

#include <utility>
#include <viewbridge/detail/api.hpp>
#include <viewbridge/detail/import_view.hpp>

namespace viewbridge::detail {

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
    return import_view<View>("View argument", object, nullptr, &tracker_);
  }

 private:
  const vb_api* table_ = nullptr;
  Tracker tracker_;
};

}  // namespace viewbridge::detail
