// From a Python array to a reference-counted View.
#pragma once

#include <viewbridge/abi.h>

#include <Kokkos_Core.hpp>
#include <cstddef>
#include <string>
#include <type_traits>
#include <utility>
#include <viewbridge/python/api.hpp>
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
vb_requirement requirement_of(const vb_call* call) {
  using Traits = typename View::memory_traits;
#if KOKKOS_VERSION < 40000 && defined(KOKKOS_ENABLE_CUDA)
  static_assert(!Traits::is_random_access,
                "viewbridge: Kokkos 3 cannot make a RandomAccess View of foreign memory");
#endif
  vb_requirement requirement{};
  requirement.size = sizeof(vb_requirement);
  requirement.dtype = Codes<View>::dtype();
  requirement.space = Codes<View>::space;
  requirement.call = call;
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

inline Tracker track_memory(const vb_array& array, Object owner) {
  // A record of Kokkos's own is not shared, since it could not outlive finalize as ours can.
  auto* record = static_cast<Record*>(array.allocation);
  if (record != nullptr && PythonRecord::is_one(*record)) return track(record);
  std::string label = text_of(Object::steal(PyObject_GetAttrString(owner.get(), "label")));
  return PythonRecord::create(std::move(owner), std::move(label));
}

template <class View>
View build_view(const vb_array& array, const Tracker& tracker) {
  typename View::array_layout layout;
  for (int axis = 0; axis < array.rank; ++axis) {
    layout.dimension[axis] = static_cast<std::size_t>(array.extents[axis]);
    if constexpr (Codes<View>::layout == VB_LAYOUT_STRIDE) {
      layout.stride[axis] = static_cast<std::size_t>(array.strides[axis]);
    }
  }
  return with_tracker(View(static_cast<typename View::value_type*>(array.data), layout), tracker);
}

template <class View, int Rank = 0>
View build_dyn_rank_view(const vb_array& array, const Tracker& tracker) {
  if constexpr (Rank < max_dyn_rank) {
    if (array.rank > Rank) return build_dyn_rank_view<View, Rank + 1>(array, tracker);
  }
  using DataType = typename WithRank<typename View::value_type, Rank>::type;
  return View(build_view<Counted<View, DataType>>(array, tracker));
}

/// The caller holds the GIL. `kept`, if given, shares the reference count.
template <class View>
View import_view(const char* context, PyObject* object, const vb_call* call,
                 Tracker* kept = nullptr) {
  const vb_requirement requirement = requirement_of<View>(call);
  vb_array array{};
  array.size = sizeof(vb_array);
  check(api().from_python(context, object, &requirement, &array), context);
  const Tracker tracker = track_memory(array, Object::steal(array.owner));
  if (kept != nullptr) *kept = tracker;
  if constexpr (is_dyn_rank_view<View>) {
    return build_dyn_rank_view<View>(array, tracker);
  } else {
    repack<typename Codes<View>::Element>(context, static_cast<int>(View::rank), array);
    return build_view<Counted<View>>(array, tracker);
  }
}

}  // namespace viewbridge::detail
