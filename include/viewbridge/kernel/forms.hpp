// The forms that one row of an argument may have: a View, nested arrays, or a number.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstddef>
#include <type_traits>
#include <utility>

namespace viewbridge::kernel {

template <int... extents>
using Extents = std::integer_sequence<int, extents...>;

inline constexpr int dynamic = -1;

template <int first, class Rest>
struct Prepend;
template <int first, int... rest>
struct Prepend<first, Extents<rest...>> {
  using Is = Extents<first, rest...>;
};

/// A number, or whatever is none of the others. `at` counts in row-major order.
template <class Argument, class = void>
struct Form {
  using Element = Argument;
  using Shape = Extents<>;
  static constexpr bool is_view = false;
  static constexpr int rank = 0;
  static constexpr int count = 1;

  template <class Given>
  KOKKOS_FORCEINLINE_FUNCTION static Given& at(Given& number, int /*i*/) {
    return number;  // NOLINT(bugprone-return-const-ref-from-parameter)
  }
};

template <class Item, std::size_t extent>
struct ArrayForm {
  using Inner = Form<std::remove_cv_t<Item>>;
  using Element = std::conditional_t<Inner::is_view, void, typename Inner::Element>;
  using Shape = typename Prepend<static_cast<int>(extent), typename Inner::Shape>::Is;
  static constexpr bool is_view = false;
  static constexpr int rank = 1 + Inner::rank;
  static constexpr int count = static_cast<int>(extent) * Inner::count;

  template <class Given>
  KOKKOS_FORCEINLINE_FUNCTION static auto& at(Given& array, int i) {
    return Inner::at(array[i / Inner::count], i % Inner::count);
  }
};

template <class Item, std::size_t extent>
struct Form<Item[extent]> : ArrayForm<Item, extent> {};
template <class Item, std::size_t extent>
struct Form<Kokkos::Array<Item, extent>> : ArrayForm<Item, extent> {};

/// Of a View's data type, in which the dynamic extents come first.
template <class Data, int... fixed>
struct ShapeOfData {
  using Is = Extents<fixed...>;
};
template <class Data, int... fixed>
struct ShapeOfData<Data*, fixed...> : ShapeOfData<Data, dynamic, fixed...> {};
template <class Data, std::size_t extent, int... fixed>
struct ShapeOfData<Data[extent], fixed...> : ShapeOfData<Data, fixed..., static_cast<int>(extent)> {
};

template <class View>
struct Form<View, std::enable_if_t<Kokkos::is_view<View>::value>> {
  using Element = typename View::value_type;
  using Shape = typename ShapeOfData<typename View::non_const_data_type>::Is;
  static constexpr bool is_view = true;
  static constexpr int rank = static_cast<int>(Shape::size());
  static constexpr int count = dynamic;

  KOKKOS_FORCEINLINE_FUNCTION static Element& at(const View& view, int i) {
    return view.data()[offset<0>(view, i)];
  }

  /// For a View that has rows along its first axis.
  KOKKOS_FORCEINLINE_FUNCTION static Element& at(const View& view, int row, int i) {
    return view.data()[row * view.stride(0) + offset<1>(view, i)];
  }

 private:
  template <int first_axis>
  KOKKOS_FORCEINLINE_FUNCTION static std::size_t offset([[maybe_unused]] const View& view,
                                                        [[maybe_unused]] int i) {
    std::size_t sum = 0;
    if constexpr (rank > first_axis) {
      for (int axis = rank - 1; axis > first_axis; i /= view.extent_int(axis--)) {
        sum += i % view.extent_int(axis) * view.stride(axis);
      }
      sum += i * view.stride(first_axis);
    }
    return sum;
  }
};

template <class Argument>
using FormOf = Form<std::remove_cv_t<std::remove_reference_t<Argument>>>;

/// Whether its first axis can be that of a batch's rows.
template <class Argument>
inline constexpr bool may_have_rows = FormOf<Argument>::is_view && FormOf<Argument>::rank != 0;

}  // namespace viewbridge::kernel
