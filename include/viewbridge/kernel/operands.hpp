// Where a step finds element i of an operand. A plain pointer serves for consecutive elements.
#pragma once

#include <Kokkos_Core.hpp>
#include <type_traits>

namespace viewbridge::kernel {

template <class Operand>
using ElementOf = std::remove_cv_t<std::remove_reference_t<decltype(std::declval<Operand>()[0])>>;

template <class Number>
struct Same {
  Number* first;
  KOKKOS_FORCEINLINE_FUNCTION Number& operator[](int /*i*/) const { return *first; }
};

/// One element for every i.
template <class Number>
KOKKOS_FORCEINLINE_FUNCTION Same<Number> same(Number* first) {
  return {first};
}

template <class Operand>
inline constexpr bool is_same_throughout = false;
template <class Number>
inline constexpr bool is_same_throughout<Same<Number>> = true;

template <int stride>
KOKKOS_FORCEINLINE_FUNCTION int strided_offset(unsigned i) {
  return static_cast<int>(i) * stride;
}

template <int stride, int extent, int next_stride, int... slower>
KOKKOS_FORCEINLINE_FUNCTION int strided_offset(unsigned i) {
  return strided_offset<stride>(i % extent) + strided_offset<next_stride, slower...>(i / extent);
}

template <class Number, int... axes>
struct Strided {
  Number* first;
  KOKKOS_FORCEINLINE_FUNCTION Number& operator[](int i) const {
    return first[strided_offset<axes...>(i)];
  }
};

/// `axes` are a stride and an extent in turn, the fastest axis first. The last needs no extent.
template <int... axes, class Number>
KOKKOS_FORCEINLINE_FUNCTION Strided<Number, axes...> strided(Number* first) {
  return {first};
}

template <class Number>
struct Picked {
  Number* first;
  const int* offsets;
  KOKKOS_FORCEINLINE_FUNCTION Number& operator[](int i) const { return first[offsets[i]]; }
};

/// Through a table, for an order that has no pattern.
template <class Number>
KOKKOS_FORCEINLINE_FUNCTION Picked<Number> picked(Number* first, const int* offsets) {
  return {first, offsets};
}

/// One of the rows that a team runs at once. Operands name the first row's memory, and this finds
/// them in its own. The weights, which are const, serve every row.
struct InRow {
  int row = 0;
  int bytes = 0;

  template <class Number>
  KOKKOS_FORCEINLINE_FUNCTION Number* operator()(Number* first) const {
    if constexpr (std::is_const_v<Number>) {
      return first;
    } else {
      return reinterpret_cast<Number*>(reinterpret_cast<char*>(first) + bytes);
    }
  }

  template <class Operand>
  KOKKOS_FORCEINLINE_FUNCTION Operand operator()(Operand operand) const {
    operand.first = (*this)(operand.first);
    return operand;
  }
};

/// `count` elements from `first` on, side by side. They are copied to `room` unless they are so.
template <class Operand, class Number>
KOKKOS_FORCEINLINE_FUNCTION const Number* side_by_side(Operand operand, int first,
                                                       [[maybe_unused]] int count,
                                                       [[maybe_unused]] Number* room) {
  if constexpr (std::is_pointer_v<Operand>) {
    return operand + first;
  } else {
    for (int i = 0; i < count; ++i) room[i] = operand[first + i];
    return room;
  }
}

}  // namespace viewbridge::kernel
