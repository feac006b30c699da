#pragma once

#include <array>
#include <cstddef>

namespace viewbridge {

/// Specialize this for an element type that is nothing but a row of scalars, such as a SIMD pack:
///
///     using scalar_type = double;
///     static constexpr bool has_own_axis = false;
///
/// With an axis of its own, a View of n elements of width w has shape (n, w). Otherwise the scalars
/// continue the View's last axis, and it has shape (n * w).
template <class Element>
struct PackTraits {};

template <class T, std::size_t Width>
struct PackTraits<std::array<T, Width>> {
  using scalar_type = T;
  static constexpr bool has_own_axis = true;
};

}  // namespace viewbridge
