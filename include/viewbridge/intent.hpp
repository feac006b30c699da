// What a call may do with a View.
#pragma once

#include <type_traits>
#include <viewbridge/detail/held_view.hpp>
#include <viewbridge/detail/view_traits.hpp>

namespace viewbridge {
namespace detail {

template <class View>
struct In : HeldView<View> {
  using HeldView<View>::HeldView;
};

template <class View>
struct Out : HeldView<View> {
  using HeldView<View>::HeldView;
};

template <class T>
inline constexpr bool is_in = false;
template <class View>
inline constexpr bool is_in<In<View>> = true;

template <class T>
inline constexpr bool is_out = false;
template <class View>
inline constexpr bool is_out<Out<View>> = true;

}  // namespace detail

/// Passes a View read-only.
template <class View>
detail::In<View> in(const View& view) {
  static_assert(detail::is_view<View>, "viewbridge::in takes a Kokkos::View or DynRankView");
  return detail::In<View>(view);
}

/// Passes a View that the function writes in place, or fills by returning an array.
template <class View>
detail::Out<View> out(const View& view) {
  static_assert(detail::is_view<View>, "viewbridge::out takes a Kokkos::View or DynRankView");
  static_assert(!std::is_const_v<typename View::value_type>,
                "viewbridge::out cannot write to a View of const elements");
  return detail::Out<View>(view);
}

}  // namespace viewbridge
