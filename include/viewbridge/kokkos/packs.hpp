// Turns the description of an array of packs into one of its scalars, and back.
#pragma once

#include <viewbridge/abi.h>

#include <cstdint>
#include <string>
#include <type_traits>
#include <utility>
#include <viewbridge/core/errors.hpp>
#include <viewbridge/core/pack_traits.hpp>
#include <viewbridge/kokkos/view_traits.hpp>

namespace viewbridge::detail {

template <class Pack>
constexpr std::int64_t width_of() {
  using Scalar = typename PackTraits<Pack>::scalar_type;
  static_assert(sizeof(Pack) % sizeof(Scalar) == 0,
                "viewbridge: a pack must hold nothing but its scalars");
  return sizeof(Pack) / sizeof(Scalar);
}

inline void unpack_axis(vb_array& array, std::int64_t width, bool has_own_axis) {
  const int last = array.rank - 1;
  if (has_own_axis || array.rank == 0) {
    if (array.rank == VB_MAX_RANK) {
      throw ConversionError("viewbridge: a View of rank 8 has no axis left for its elements.");
    }
    array.extents[array.rank++] = 1;
  } else if (width == 1) {
    return;
  } else if (array.strides[last] != 1 && array.extents[last] > 1) {
    throw ConversionError(
        "viewbridge: expected packs that are adjacent along the last axis, got a stride of " +
        std::to_string(array.strides[last]) + " packs. Use LayoutRight.");
  }
  for (int axis = 0; axis < array.rank - 1; ++axis) array.strides[axis] *= width;
  array.extents[array.rank - 1] *= width;
  array.strides[array.rank - 1] = 1;
  if (array.layout == VB_LAYOUT_LEFT) array.layout = last > 0 ? VB_LAYOUT_STRIDE : VB_LAYOUT_RIGHT;
}

template <class Element>
void unpack([[maybe_unused]] vb_array& array) {
  if constexpr (is_pack<Element>) {
    unpack_axis(array, width_of<Element>(), PackTraits<Element>::has_own_axis);
    unpack<typename PackTraits<Element>::scalar_type>(array);
  }
}

/// Before 4.4, a View of Kokkos::Array is a special one of scalars. Only with LayoutRight do those
/// of one element lie together.
template <class View>
inline constexpr bool has_array_proxies =
    KOKKOS_VERSION < 40400 && is_pack<typename View::non_const_value_type> &&
    !std::is_same_v<decltype(std::declval<const View&>().data()), typename View::value_type*>;

/// Asks for the scalars of what `requirement` asked of the packs.
template <class Element>
void unpack([[maybe_unused]] vb_requirement& requirement) {
  if constexpr (is_pack<Element>) {
    if (PackTraits<Element>::has_own_axis || requirement.max_rank == 0) {
      requirement.extents[requirement.max_rank] = 1;
      requirement.min_rank = ++requirement.max_rank;
    }
    std::int64_t& last = requirement.extents[requirement.max_rank - 1];
    if (last != VB_ANY) last *= width_of<Element>();
    requirement.layout = VB_LAYOUT_RIGHT;
    unpack<typename PackTraits<Element>::scalar_type>(requirement);
  }
}

/// Gives an array that has met such a requirement the extents of the packs, which have `rank`.
template <class Element>
void repack([[maybe_unused]] int rank, [[maybe_unused]] vb_array& array) {
  if constexpr (is_pack<Element>) {
    const bool adds_axis = PackTraits<Element>::has_own_axis || rank == 0;
    repack<typename PackTraits<Element>::scalar_type>(adds_axis ? rank + 1 : rank, array);
    std::int64_t& last = array.extents[array.rank - 1];
    if (last % width_of<Element>() != 0) {
      throw ConversionError("expected whole packs of " + std::to_string(width_of<Element>()) +
                            ", got a last extent of " + std::to_string(last) +
                            ". Pad the array, or use a View of scalars.");
    }
    last /= width_of<Element>();
    array.rank = rank;
  }
}

}  // namespace viewbridge::detail
