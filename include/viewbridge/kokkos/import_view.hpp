// From the description of an array to a reference-counted View.
#pragma once

#include <viewbridge/abi.h>

#include <Kokkos_Core.hpp>
#include <cstddef>
#include <string>
#include <type_traits>
#include <utility>
#include <viewbridge/core/parameter.hpp>
#include <viewbridge/kokkos/kokkos_internals.hpp>
#include <viewbridge/kokkos/packs.hpp>
#include <viewbridge/kokkos/runtime.hpp>
#include <viewbridge/kokkos/view_traits.hpp>

namespace viewbridge::detail {

inline constexpr int max_dyn_rank = 7;

template <class T, int Rank>
struct WithRank {
  using type = typename WithRank<T*, Rank - 1>::type;
};
template <class T>
struct WithRank<T, 0> {
  using type = T;
};

/// `View` without its memory traits, of which `Unmanaged` would drop the owner.
template <class View, class DataType = typename View::data_type>
using Counted = Kokkos::View<DataType, typename View::array_layout, typename View::device_type>;

template <class View>
constexpr bool can_import_packs() {
  if constexpr (is_dyn_rank_view<View> || Codes<View>::layout == VB_LAYOUT_STRIDE) {
    return false;
  } else {
    constexpr int rank = static_cast<int>(View::rank);
    return rank < max_dyn_rank && (Codes<View>::layout == VB_LAYOUT_RIGHT || rank <= 1);
  }
}

template <class View>
VIEWBRIDGE_LOCAL vb_requirement requirement_of() {
  using Traits = typename View::memory_traits;
#if KOKKOS_VERSION < 40000 && defined(KOKKOS_ENABLE_CUDA)
  static_assert(!Traits::is_random_access,
                "viewbridge: Kokkos 3 cannot make a RandomAccess View of foreign memory");
#endif
  vb_requirement requirement{};
  requirement.dtype = Codes<View>::dtype();
  requirement.space = Codes<View>::space;
  requirement.layout = Codes<View>::layout;
  requirement.writable = !Codes<View>::is_const;
  requirement.alignment =
      Traits::is_aligned ? aligned_trait_bytes : alignof(typename View::value_type);
  requirement.runtime = runtime();
  for (int64_t& extent : requirement.extents) extent = VB_ANY;
  if constexpr (is_dyn_rank_view<View>) {
    requirement.max_rank = max_dyn_rank;
  } else {
    requirement.min_rank = requirement.max_rank = static_cast<int32_t>(View::rank);
    for (int axis = static_cast<int>(View::rank_dynamic); axis < requirement.max_rank; ++axis) {
      requirement.extents[axis] = static_cast<int64_t>(View::static_extent(axis));
    }
  }
  if constexpr (is_pack<typename Codes<View>::Element>) {
    static_assert(can_import_packs<View>(),
                  "viewbridge: an array converts to a View of packs only with LayoutRight");
    static_assert(!has_array_proxies<View>,
                  "viewbridge: an array converts to a View of Kokkos::Array only from Kokkos 4.4");
    unpack<typename Codes<View>::Element>(requirement);
  }
  return requirement;
}

inline Record* record_for(const vb_array& array) {
  auto* record = array.runtime == runtime() ? static_cast<Record*>(array.allocation) : nullptr;
  // Python's arrays have a keeper too, since a record of Kokkos's own could not outlive finalize.
  if (array.keeper != nullptr && (record == nullptr || !ForeignRecord::is_one(*record))) {
    const char* const label = array.keeper->label;
    return ForeignRecord::create(Kept::share(array.keeper), label != nullptr ? label : "");
  }
  return record;
}

template <class View>
View build_view(const vb_array& array) {
  typename View::array_layout layout;
  for (int axis = 0; axis < array.rank; ++axis) {
    layout.dimension[axis] = static_cast<std::size_t>(array.extents[axis]);
    if constexpr (Codes<View>::layout == VB_LAYOUT_STRIDE) {
      layout.stride[axis] = static_cast<std::size_t>(array.strides[axis]);
    }
  }
  View view(static_cast<typename View::value_type*>(array.data), layout);
  if (Record* const record = record_for(array)) count_in(view, record);
  return view;
}

template <class View, int Rank = 0>
View build_dyn_rank_view(const vb_array& array) {
  if constexpr (Rank < max_dyn_rank) {
    if (array.rank > Rank) return build_dyn_rank_view<View, Rank + 1>(array);
  }
  using DataType = typename WithRank<typename View::value_type, Rank>::type;
  return View(build_view<Counted<View, DataType>>(array));
}

/// `array` meets the requirement of `View`.
template <class View>
View view_of(const vb_array& array) {
  if constexpr (is_dyn_rank_view<View>) {
    return build_dyn_rank_view<View>(array);
  } else if constexpr (is_pack<typename Codes<View>::Element>) {
    vb_array packs = array;
    repack<typename Codes<View>::Element>(static_cast<int>(View::rank), packs);
    return build_view<Counted<View>>(packs);
  } else if constexpr (std::is_same_v<typename View::memory_traits,
                                      typename Counted<View>::memory_traits>) {
    return build_view<View>(array);  // a conversion would change the atomic count twice
  } else {
    return build_view<Counted<View>>(array);
  }
}

template <class View>
struct Parameter<View, std::enable_if_t<is_view<View>>> {
  VIEWBRIDGE_LOCAL static vb_wanted wanted() {
    static const vb_requirement requirement = requirement_of<View>();
    return {VB_ARRAY_ARGUMENT, {}, &requirement};
  }

  static View from(const vb_argument& argument) {
    const auto* array = static_cast<const vb_array*>(argument.value);
    if (!is_array(argument) || !surely_fits(*array)) convert(argument, wanted());
    return view_of<View>(*array);
  }

 private:
  /// The usual case, which needs no call of the library.
  static bool surely_fits([[maybe_unused]] const vb_array& array) {
    using Element = typename Codes<View>::Element;
    if constexpr (is_dyn_rank_view<View> || is_pack<Element>) {
      return false;
    } else {
      constexpr int rank = static_cast<int>(View::rank);
      constexpr vb_dtype dtype = Codes<View>::dtype();
      bool fits = rank == static_cast<int>(View::rank_dynamic) &&
                  !View::memory_traits::is_aligned && array.dtype.kind == dtype.kind &&
                  array.dtype.itemsize == dtype.itemsize && array.rank == rank &&
                  array.space == Codes<View>::space &&
                  (Codes<View>::is_const || array.readonly == 0) &&
                  reinterpret_cast<std::uintptr_t>(array.data) % alignof(Element) == 0;
      std::int64_t dense = 1;
      for (int step = 0; step < rank && fits; ++step) {
        const int axis = Codes<View>::layout == VB_LAYOUT_LEFT ? step : rank - 1 - step;
        fits = array.strides[axis] == dense;
        dense *= array.extents[axis];
      }
      return fits;
    }
  }
};

}  // namespace viewbridge::detail
