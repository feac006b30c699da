// What a call may do with a View.
#pragma once

#include <type_traits>
#include <utility>
#include <viewbridge/core/forms.hpp>

namespace viewbridge {
namespace detail {

/// <viewbridge/kokkos.hpp> defines it.
template <class View>
struct HeldView;

/// An `out_entry` is in a list or dict, where one that is read-only stays an input. `inout` says
/// that a container was not const where the call was made.
enum class Intent { any, in, out, out_entry, inout };

template <class View>
struct In : HeldView<View> {
  using HeldView<View>::HeldView;
  static constexpr Intent intent = Intent::in;
};

template <class View>
struct Out : HeldView<View> {
  using HeldView<View>::HeldView;
  static constexpr Intent intent = Intent::out;
};

/// The same for all else, which can be costly to copy. `Held` is a reference, or a temporary that
/// was moved in.
template <class Held, Intent Given>
struct Marked {
  static_assert(
      holds_arrays<Bare<Held>>(),
      "viewbridge: in and out take a View of any kind, a vector, a span or an mdspan, or a "
      "list or dict of them");
  static_assert(Given == Intent::in || !std::is_const_v<std::remove_reference_t<Held>> ||
                    !holds_containers<Bare<Held>>(),
                "viewbridge::out cannot write to a const container");
  static constexpr Intent intent = Given;
  Held view;
};

template <class T>
using IntentOf = std::enable_if_t<std::is_same_v<decltype(T::intent), const Intent>>;
template <class T>
inline constexpr bool has_intent = has<IntentOf, T>;

template <class T>
constexpr bool can_describe() {
  if constexpr (has_intent<T>) {
    return T::intent == Intent::in && is_single_array<Bare<decltype(T::view)>>;
  } else {
    return is_single_array<T>;
  }
}

/// Whether it is one array, or `in` of one.
template <class T>
inline constexpr bool is_describable = can_describe<T>();

/// Whether a `const T&` would hide that its elements may be written.
template <class T>
constexpr bool is_writable_container() {
  if constexpr (std::is_const_v<std::remove_reference_t<T>>) {
    return false;
  } else {
    return holds_containers<Bare<T>>();
  }
}

template <class... Arguments>
using IfAnyWritableContainer = std::enable_if_t<(is_writable_container<Arguments>() || ...), int>;

/// The argument, in a form that can be passed on as const.
template <class T>
decltype(auto) keep_writable(T& argument) {
  if constexpr (is_writable_container<T>()) {
    return Marked<T&, Intent::inout>{argument};
  } else {
    return std::as_const(argument);
  }
}

template <class T>
using UnlessView = std::enable_if_t<!is_view<std::decay_t<T>>, int>;
template <class T>
using IfView = std::enable_if_t<is_view<T>, int>;

}  // namespace detail

/// Passes a View read-only.
template <class View, detail::IfView<View> = 0>
detail::In<View> in(const View& view) {
  return detail::In<View>(view);
}

/// Passes a View that the function writes in place, or fills by returning an array.
template <class View, detail::IfView<View> = 0>
detail::Out<View> out(const View& view) {
  static_assert(!std::is_const_v<typename View::value_type>,
                "viewbridge::out cannot write to a View of const elements");
  return detail::Out<View>(view);
}

/// The same for a DualView, an OffsetView, an AnyView, a vector, an array, a span or an mdspan, and
/// for each of those in a list or dict. These refer to their argument, unless it is a temporary.
template <class Views, detail::UnlessView<Views> = 0>
detail::Marked<Views, detail::Intent::in> in(Views&& views) {
  return {std::forward<Views>(views)};
}

/// The same for whatever else `in` takes. A read-only View in a list or dict stays an input.
template <class Views, detail::UnlessView<Views> = 0>
detail::Marked<Views, detail::Intent::out> out(Views&& views) {
  return {std::forward<Views>(views)};
}

}  // namespace viewbridge
