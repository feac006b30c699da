// Tells the kinds of argument apart. It goes by their members, so that no host pays for the headers
// of containers that it does not use.
#pragma once

#include <iterator>
#include <string_view>
#include <type_traits>
#include <utility>
#include <viewbridge/core/elements.hpp>
#include <viewbridge/core/plain_arrays.hpp>

namespace viewbridge {
class AnyView;
class Object;
}  // namespace viewbridge

namespace viewbridge::detail {

/// <viewbridge/kokkos.hpp> specializes these two.
template <class T>
inline constexpr bool is_view = false;
template <class T, class = void>
inline constexpr bool is_instance = false;

template <class T>
using Handle = std::enable_if_t<std::is_same_v<decltype(std::declval<const T&>().ptr()), _object*>>;
template <class T>
using Offsets = decltype((std::declval<const T&>().begins(), std::declval<const T&>().view()));
template <class T>
using Sides = std::pair<typename T::t_dev, typename T::t_host>;
template <class T>
using KeyText = decltype(std::string_view(std::declval<const T&>().begin()->first));
template <class T>
using Item = std::decay_t<decltype(*std::begin(std::declval<const T&>()))>;
template <class T>
using CallOperator = decltype(&T::operator());

template <class T>
inline constexpr bool is_offset_view = has<Offsets, T>;
template <class T>
inline constexpr bool is_dual_view = has<Sides, T>;
template <class T>
inline constexpr bool is_dict = has<KeyText, T>;
template <class T>
inline constexpr bool is_text = std::is_convertible_v<const T&, std::string_view>;

/// Its own handle, a PyObject*, or one of pybind11's or nanobind's.
template <class T>
inline constexpr bool is_python_object = is_one_of<T, _object*, Object> || has<Handle, T>;

template <class T>
_object* pointer_of(const T& object) {
  if constexpr (std::is_same_v<T, Object>) {
    return object.get();
  } else if constexpr (has<Handle, T>) {
    return object.ptr();
  } else {
    return object;
  }
}

/// A range of numbers is left out: it is an array, or a list of them would be a silent copy. So is
/// one of its own type, such as a path.
template <class T>
constexpr bool is_list() {
  if constexpr (!is_view<T> && !is_plain_array<T> && !is_text<T> && !is_dict<T> && has<Item, T>) {
    return kind_of<Item<T>>() == VB_ANY && !std::is_same_v<Item<T>, T>;
  } else {
    return false;
  }
}

/// One array, whatever its type.
template <class T>
inline constexpr bool is_single_array =
    is_view<T> || is_offset_view<T> || is_plain_array<T> || std::is_same_v<T, AnyView>;

/// A function, or an object with one call operator.
template <class T>
inline constexpr bool is_routine =
    std::is_function_v<std::remove_pointer_t<T>> ||
    (has<CallOperator, T> && !is_python_object<T> && !is_single_array<T>);

/// Whether it is a container of numbers, or a list or dict of them.
template <class T>
constexpr bool holds_containers() {
  if constexpr (is_dict<T>) {
    return holds_containers<Bare<decltype(Item<T>::second)>>();
  } else if constexpr (is_list<T>()) {
    return holds_containers<Item<T>>();
  } else {
    return is_container<T>;
  }
}

template <class T>
constexpr bool holds_arrays() {
  if constexpr (is_dict<T>) {
    return holds_arrays<std::decay_t<decltype(Item<T>::second)>>();
  } else if constexpr (is_list<T>()) {
    return holds_arrays<Item<T>>();
  } else {
    return is_single_array<T> || is_dual_view<T>;
  }
}

}  // namespace viewbridge::detail
