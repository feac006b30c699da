// Tells the arrays of plain C++ by their members, so that no host pays for headers that it does not
// use, and so that any library's span or mdspan will do.
#pragma once

#include <viewbridge/abi.h>

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <type_traits>
#include <utility>
#include <viewbridge/core/elements.hpp>

namespace viewbridge::detail {

template <template <class> class Expression, class T, class = void>
inline constexpr bool has = false;
template <template <class> class Expression, class T>
inline constexpr bool has<Expression, T, std::void_t<Expression<T>>> = true;

template <class T>
using Bare = std::remove_cv_t<std::remove_reference_t<T>>;
template <class T>
using Sized = std::enable_if_t<std::is_object_v<T>, std::remove_cv_t<T>>;
template <class T>
using IfNumber = std::enable_if_t<kind_of<Sized<T>>() != VB_ANY, T>;
template <class T>
using Stored = IfNumber<std::remove_pointer_t<decltype(std::declval<T&>().data())>>;

template <class T>
using VectorMembers = std::pair<Stored<T>*, typename T::allocator_type>;
template <class T>
using ArrayMembers = std::pair<Stored<T>*, decltype(std::tuple_size<T>::value)>;
template <class T>
using SpanMembers = std::pair<Stored<T>*, decltype(std::declval<const T&>().size_bytes())>;
template <class T>
using StringMembers = decltype(std::declval<const T&>().c_str());

/// Any other accessor may scale its elements, or reach a device's memory.
template <class Accessor, class Element>
inline constexpr bool is_default_accessor = false;
template <template <class> class Accessor, class Element>
inline constexpr bool is_default_accessor<Accessor<Element>, Element> =
    std::is_same_v<typename Accessor<Element>::reference, Element&> &&
    std::is_same_v<typename Accessor<Element>::data_handle_type, Element*>;

template <class T>
using MdspanMembers = std::enable_if_t<
    is_default_accessor<typename T::accessor_type, IfNumber<typename T::element_type>> &&
    T::is_always_strided()>;

template <class T>
inline constexpr bool is_vector = has<VectorMembers, T> && !has<StringMembers, T>;
template <class T>
inline constexpr bool is_span = has<SpanMembers, T>;
template <class T>
inline constexpr bool is_mdspan = has<MdspanMembers, T>;
template <class T>
inline constexpr bool is_c_array = false;
/// One of `char` is a string.
template <class Row, std::size_t Extent>
inline constexpr bool is_c_array<Row[Extent]> =
    has<IfNumber, std::remove_all_extents_t<Row>> &&
    !std::is_same_v<std::remove_cv_t<std::remove_all_extents_t<Row>>, char>;

/// Its elements are as const as it is, which those of a View or a span are not.
template <class T>
inline constexpr bool is_container = is_vector<T> || has<ArrayMembers, T> || is_c_array<T>;
template <class T>
inline constexpr bool is_plain_array = is_container<T> || is_span<T> || is_mdspan<T>;

/// Whether the elements lie without gaps, with the first or the last axis fastest.
inline bool has_layout(const vb_array& array, vb_layout layout) {
  std::int64_t expected = 1;
  for (int step = 0; step < array.rank; ++step) {
    const int axis = layout == VB_LAYOUT_LEFT ? step : array.rank - 1 - step;
    if (array.extents[axis] != 1 && array.strides[axis] != expected) return false;
    expected *= array.extents[axis];
  }
  return true;
}

/// Gives the number of elements.
template <class Array>
std::int64_t describe_c_axes([[maybe_unused]] vb_array& array) {
  if constexpr (std::is_array_v<Array>) {
    static_assert(std::rank_v<Array> <= VB_MAX_RANK, "viewbridge: the rank must be 8 or less");
    const int axis = array.rank++;
    array.extents[axis] = std::extent_v<Array>;
    array.strides[axis] = describe_c_axes<std::remove_extent_t<Array>>(array);
    return array.extents[axis] * array.strides[axis];
  } else {
    return 1;
  }
}

template <class Element>
void describe_elements(Element* data, vb_array& array) {
  array.data = const_cast<std::remove_const_t<Element>*>(data);
  array.dtype = dtype_of<std::remove_const_t<std::remove_all_extents_t<Element>>>();
  array.readonly = std::is_const_v<Element> ? 1 : 0;
}

/// Borrows the memory, which is the host's.
template <class Plain>
void describe_plain(const Plain& plain, const vb_runtime* runtime, vb_array& array) {
  array.space = VB_HOST_SPACE;
  array.layout = VB_LAYOUT_RIGHT;
  array.device = array.rank = 0;
  array.runtime = runtime;
  array.allocation = nullptr;
  array.owner = nullptr;
  array.keeper = nullptr;
  if constexpr (is_c_array<Plain>) {
    describe_elements(&plain[0], array);
    describe_c_axes<Plain>(array);
  } else if constexpr (is_mdspan<Plain>) {
    static_assert(Plain::rank() <= VB_MAX_RANK, "viewbridge: the rank must be 8 or less");
    describe_elements(plain.data_handle(), array);
    if constexpr (Plain::rank() != 0) {
      for (; array.rank < static_cast<int>(Plain::rank()); ++array.rank) {
        array.extents[array.rank] = static_cast<std::int64_t>(plain.extent(array.rank));
        array.strides[array.rank] = static_cast<std::int64_t>(plain.stride(array.rank));
      }
    }
    if (!has_layout(array, VB_LAYOUT_RIGHT))
      array.layout = has_layout(array, VB_LAYOUT_LEFT) ? VB_LAYOUT_LEFT : VB_LAYOUT_STRIDE;
  } else {
    describe_elements(plain.data(), array);
    array.extents[0] = static_cast<std::int64_t>(plain.size());
    array.strides[0] = array.rank = 1;
  }
}

}  // namespace viewbridge::detail
