// The few things that the math needs from a number, or from a vector of numbers.
//
// Everything else in it is +, -, a comparison or ?:, which IEEE 754 defines exactly.
#pragma once

#include "arithmetic.hpp"

namespace viewbridge::network::math {

/// A back end specializes this for its vectors.
template <class V>
struct Lanes;

template <class Number, class Unsigned>
struct OneLane {
  using Real = Number;
  using Bits = Unsigned;
  static VIEWBRIDGE_MATH Real fma(Real a, Real b, Real c) { return fused(a, b, c); }
  static VIEWBRIDGE_MATH Real sqrt(Real x) { return square_root(x); }
  /// Applies a function of two doubles to each lane.
  template <class Scalar>
  static VIEWBRIDGE_MATH Real each(Scalar function, Real a, Real b) {
    return static_cast<Real>(function(a, b));
  }
};

template <>
struct Lanes<float> : OneLane<float, Unsigned32> {};
template <>
struct Lanes<double> : OneLane<double, Unsigned64> {};

template <class V>
using RealOf = typename Lanes<V>::Real;
template <class V>
using BitsOf = typename Lanes<V>::Bits;

template <class V>
inline constexpr bool is_single = sizeof(RealOf<V>) == 4;
template <class V>
inline constexpr int fraction_bits = is_single<V> ? 23 : 52;
template <class V>
inline constexpr int exponent_bias = is_single<V> ? 127 : 1023;
/// From here up, every number is an integer.
template <class V>
inline constexpr double integer_threshold = is_single<V> ? 0x1p23 : 0x1p52;

/// Subtracts, since adding zero would lose the sign of -0.
template <class V, class Number>
VIEWBRIDGE_MATH V splat(Number value) {
  return static_cast<RealOf<V>>(value) - V{};
}

template <class V>
VIEWBRIDGE_MATH V fma(V a, V b, V c) {
  return Lanes<V>::fma(a, b, c);
}

/// NVRTC has no constants for these two.
template <class V>
VIEWBRIDGE_MATH V infinity_of() {
  return splat<V>(bit_cast<float>(Unsigned32{0x7F800000}));
}

template <class V>
VIEWBRIDGE_MATH V nan_of() {
  return splat<V>(bit_cast<float>(Unsigned32{0x7FC00000}));
}

template <class V>
VIEWBRIDGE_MATH BitsOf<V> bits_of(V x) {
  return bit_cast<BitsOf<V>>(x);
}

template <class V>
VIEWBRIDGE_MATH V abs(V x) {
  return bit_cast<V>(bits_of(x) & ~bits_of(splat<V>(-0.0)));
}

/// `magnitude` is not negative.
template <class V>
VIEWBRIDGE_MATH V with_sign(V magnitude, V sign) {
  return bit_cast<V>(bits_of(magnitude) | (bits_of(sign) & bits_of(splat<V>(-0.0))));
}

template <class V>
VIEWBRIDGE_MATH auto is_nan(V x) {
  return x != x;  // NOLINT(misc-redundant-expression)
}

/// Horner's rule, with the constant term first.
template <class V, class... Higher>
VIEWBRIDGE_MATH V polynomial([[maybe_unused]] V x, double lowest, Higher... higher) {
  if constexpr (sizeof...(higher) == 0) {
    return splat<V>(lowest);
  } else {
    return fma(polynomial(x, higher...), x, splat<V>(lowest));
  }
}

}  // namespace viewbridge::network::math
