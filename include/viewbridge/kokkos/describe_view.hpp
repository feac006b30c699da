// From a View to its description.
#pragma once

#include <viewbridge/abi.h>

#include <cstddef>
#include <type_traits>
#include <viewbridge/core/any_view.hpp>
#include <viewbridge/kokkos/kokkos_internals.hpp>
#include <viewbridge/kokkos/packs.hpp>
#include <viewbridge/kokkos/runtime.hpp>
#include <viewbridge/kokkos/view_traits.hpp>

namespace viewbridge {

/// The code that `AnyView` takes for a memory or execution space.
template <class Space>
inline constexpr auto space_code =
    static_cast<vb_space>(detail::space_of<typename Space::memory_space>());

namespace detail {

template <class View>
struct Describer<View, std::enable_if_t<is_view<View>>> {
  static void* allocation_of(const View& view) { return record_of(view); }

  static void describe(const View& view, vb_array& array) {
    array.dtype = Codes<View>::dtype();
    array.space = Codes<View>::space;
    array.device = VB_ANY;
    array.layout = Codes<View>::layout;
    array.readonly = Codes<View>::is_const;
    array.data = const_cast<void*>(static_cast<const void*>(view.data()));
    array.runtime = runtime();
    array.allocation = record_of(view);
    array.owner = nullptr;
    array.keeper = nullptr;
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
};

}  // namespace detail
}  // namespace viewbridge
