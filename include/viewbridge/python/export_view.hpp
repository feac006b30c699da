// From a View to its description, and on to a Python object.
#pragma once

#include <viewbridge/abi.h>

#include <cstddef>
#include <viewbridge/python/api.hpp>
#include <viewbridge/core/forms.hpp>
#include <viewbridge/kokkos/kokkos_internals.hpp>
#include <viewbridge/kokkos/packs.hpp>
#include <viewbridge/kokkos/runtime.hpp>
#include <viewbridge/kokkos/view_traits.hpp>
#include <viewbridge/core/intent.hpp>

namespace viewbridge::detail {

template <class T>
constexpr bool can_describe() {
  if constexpr (has_intent<T>) {
    return T::intent == Intent::in && is_single_array<std::decay_t<decltype(T::view)>>;
  } else {
    return is_single_array<T>;
  }
}

template <class T>
inline constexpr bool is_describable = can_describe<T>();

/// Borrows the allocation: `array` is valid while `view` is.
template <class View>
void describe(const View& view, vb_array& array) {
  if constexpr (!is_describable<View>) {
    static_assert(always_false<View>,
                  "viewbridge: expected a View, a DynRankView, an OffsetView, an AnyView or "
                  "in(view); of a DualView, take one side");
  } else if constexpr (has_intent<View>) {
    describe(view.view, array);
    array.readonly = 1;
  } else if constexpr (std::is_same_v<View, AnyView>) {
    array = view.description();
  } else if constexpr (is_offset_view<View>) {
    describe(view.view(), array);
  } else {
    array.size = sizeof(vb_array);
    array.dtype = Codes<View>::dtype();
    array.space = Codes<View>::space;
    array.device = VB_ANY;
    array.layout = Codes<View>::layout;
    array.readonly = Codes<View>::is_const;
    array.data = const_cast<void*>(static_cast<const void*>(view.data()));
    array.runtime = runtime();
    array.allocation = record_of(view);
    array.owner = nullptr;
    if constexpr (is_dyn_rank_view<View>) {
      array.rank = static_cast<int32_t>(view.rank());
    } else {
      array.rank = static_cast<int32_t>(View::rank);
    }
    std::size_t strides[VB_MAX_RANK + 1] = {};  // Kokkos writes the span after the last stride
    if constexpr (has_array_proxies<View>) {
      static_assert(Codes<View>::layout == VB_LAYOUT_RIGHT,
                    "viewbridge: before Kokkos 4.4, a View of Kokkos::Array needs LayoutRight");
      for (int axis = 0; axis < array.rank; ++axis) strides[axis] = view.stride(axis);
    } else {
      view.stride(strides);
    }
    for (int axis = 0; axis < array.rank; ++axis) {
      array.extents[axis] = static_cast<int64_t>(view.extent(axis));
      array.strides[axis] = static_cast<int64_t>(strides[axis]);
    }
    unpack<typename Codes<View>::Element>(array);
  }
}

/// The caller holds the GIL.
template <class View>
Object export_view(const View& view, PyObject* owner) {
  vb_array array{};
  describe(view, array);
  // An AnyView may have an owner already.
  const Object both = array.owner != nullptr && owner != nullptr
                          ? checked(PyTuple_Pack(2, array.owner, owner), "to_python")
                          : Object();
  if (owner != nullptr) array.owner = both ? both.get() : owner;
  PyObject* result = nullptr;
  check(api().to_python(&array, &result), "to_python");
  return Object::steal(result);
}

}  // namespace viewbridge::detail
