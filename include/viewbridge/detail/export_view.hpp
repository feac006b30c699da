// From a View to its description, and on to a Python object.
#pragma once

#include <viewbridge/abi.h>

#include <cstddef>
#include <viewbridge/detail/api.hpp>
#include <viewbridge/detail/kokkos_internals.hpp>
#include <viewbridge/detail/runtime.hpp>
#include <viewbridge/detail/view_traits.hpp>
#include <viewbridge/intent.hpp>

namespace viewbridge::detail {

/// Borrows the allocation: `array` is valid while `view` is.
template <class View>
void describe(const View& view, vb_array& array) {
  if constexpr (is_in<View>) {
    describe(view.view, array);
    array.readonly = 1;
  } else if constexpr (is_view<View>) {
    array.size = sizeof(vb_array);
    array.dtype = Codes<View>::dtype();
    array.space = Codes<View>::space;
    array.device = VB_ANY;
    array.layout = Codes<View>::layout;
    array.readonly = Codes<View>::is_const;
    array.data = const_cast<typename View::non_const_value_type*>(view.data());
    array.runtime = runtime();
    array.allocation = record_of(view);
    array.owner = nullptr;
    if constexpr (is_dyn_rank_view<View>) {
      array.rank = static_cast<int32_t>(view.rank());
    } else {
      array.rank = static_cast<int32_t>(View::rank);
    }
    std::size_t strides[VB_MAX_RANK + 1] = {};  // Kokkos writes the span after the last stride
    view.stride(strides);
    for (int axis = 0; axis < array.rank; ++axis) {
      array.extents[axis] = static_cast<int64_t>(view.extent(axis));
      array.strides[axis] = static_cast<int64_t>(strides[axis]);
    }
  } else {
    static_assert(always_false<View>, "viewbridge: expected a View, a DynRankView or in(view)");
  }
}

/// The caller holds the GIL.
template <class View>
Object export_view(const View& view, PyObject* owner) {
  vb_array array{};
  describe(view, array);
  array.owner = owner;
  PyObject* result = nullptr;
  check(api().to_python(&array, &result), "to_python");
  return Object::steal(result);
}

}  // namespace viewbridge::detail
