// The few things that the math needs from a number, or from a vector of numbers.
//
// Everything else in it is +, -, *, /, a comparison or ?:, which IEEE 754 defines exactly. So the
// math gives the same bits wherever the compiler contracts nothing by itself.
#pragma once

#include <cstdint>

// Always inlined, so that the linker never takes one instruction set's copy for another's.
#ifndef VIEWBRIDGE_MATH
#define VIEWBRIDGE_MATH inline __attribute__((always_inline))
#endif

namespace viewbridge::network::math {

/// A back end specializes this for its vectors.
template <class V>
struct Lanes;

template <>
struct Lanes<float> {
  using Real = float;
  using Bits = std::uint32_t;
  static VIEWBRIDGE_MATH float fma(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
  static VIEWBRIDGE_MATH float sqrt(float x) { return __builtin_sqrtf(x); }
  template <class Scalar>
  static VIEWBRIDGE_MATH float each(Scalar function, float a, float b) {
    return static_cast<float>(function(a, b));
  }
};

template <>
struct Lanes<double> {
  using Real = double;
  using Bits = std::uint64_t;
  static VIEWBRIDGE_MATH double fma(double a, double b, double c) { return __builtin_fma(a, b, c); }
  static VIEWBRIDGE_MATH double sqrt(double x) { return __builtin_sqrt(x); }
  /// Applies a function of two doubles to each lane.
  template <class Scalar>
  static VIEWBRIDGE_MATH double each(Scalar function, double a, double b) {
    return function(a, b);
  }
};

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
inline constexpr double infinity = __builtin_huge_val();
inline constexpr double not_a_number = __builtin_nan("");

/// Subtracts, since adding zero would lose the sign of -0.
template <class V, class Number>
VIEWBRIDGE_MATH V splat(Number value) {
  return static_cast<RealOf<V>>(value) - V{};
}

template <class V>
VIEWBRIDGE_MATH V fma(V a, V b, V c) {
  return Lanes<V>::fma(a, b, c);
}

template <class To, class From>
VIEWBRIDGE_MATH To bit_cast(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  __builtin_memcpy(&to, &from, sizeof(To));
  return to;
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
