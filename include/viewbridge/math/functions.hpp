// What each pointwise function computes. Every back end uses these definitions.
#pragma once

#include "branching.hpp"

namespace viewbridge::network {

/// Operands and result have one type. Comparisons give 1 or 0.
enum class Function : unsigned char {
  // Of one real number.
  sqrt,
  exp,
  expm1,
  log,
  log1p,
  tanh,
  sigmoid,
  erf,
  sin,
  cos,
  // Of one number.
  floor,
  round,
  negate,
  abs,
  wrap_to_int32,
  // Of two.
  add,
  subtract,
  multiply,
  divide,     // integers truncate, and give 0 for a divisor of 0
  remainder,  // with the sign of the first
  pow,
  maximum,
  minimum,
  less,
  less_or_equal,
  equal,
  // The second where the first is not zero, and otherwise the third.
  select,
};

inline constexpr int function_count = static_cast<int>(Function::select) + 1;

namespace math {

template <Function function, class V>
VIEWBRIDGE_MATH V apply(V a, [[maybe_unused]] V b, [[maybe_unused]] V c) {
  using F = Function;
  if constexpr (function == F::sqrt) return Lanes<V>::sqrt(a);
  if constexpr (function == F::exp) return exp(a);
  if constexpr (function == F::expm1) return expm1(a);
  if constexpr (function == F::log) return log(a);
  if constexpr (function == F::log1p) return log1p(a);
  if constexpr (function == F::tanh) return tanh(a);
  if constexpr (function == F::sigmoid) return sigmoid(a);
  if constexpr (function == F::erf) return erf(a);
  if constexpr (function == F::sin)
    return Lanes<V>::each([](double x, double) { return sin(x); }, a, a);
  if constexpr (function == F::cos)
    return Lanes<V>::each([](double x, double) { return cos(x); }, a, a);
  if constexpr (function == F::floor) return floor(a);
  if constexpr (function == F::round) return round(a);
  if constexpr (function == F::negate) return -a;
  if constexpr (function == F::abs) return abs(a);
  if constexpr (function == F::wrap_to_int32) return a;
  if constexpr (function == F::add) return plus(a, b);
  if constexpr (function == F::subtract) return minus(a, b);
  if constexpr (function == F::multiply) return times(a, b);
  if constexpr (function == F::divide) return over(a, b);
  if constexpr (function == F::remainder)
    return Lanes<V>::each([](double x, double y) { return remainder(x, y); }, a, b);
  if constexpr (function == F::pow)
    return Lanes<V>::each([](double x, double y) { return pow(x, y); }, a, b);
  if constexpr (function == F::maximum) return maximum(a, b);
  if constexpr (function == F::minimum) return minimum(a, b);
  if constexpr (function == F::less) return a < b ? splat<V>(1) : V{};
  if constexpr (function == F::less_or_equal) return a <= b ? splat<V>(1) : V{};
  if constexpr (function == F::equal) return a == b ? splat<V>(1) : V{};
  if constexpr (function == F::select) return a != splat<V>(0) ? b : c;
}

VIEWBRIDGE_MATH Integer integer_pow(Integer base, Integer exponent) {
  if (exponent < 0 && base != 1 && base != -1) return 0;
  Unsigned64 result = 1;
  auto square = static_cast<Unsigned64>(base);
  for (auto rest = static_cast<Unsigned64>(exponent); rest != 0; rest /= 2, square *= square) {
    if (rest % 2 != 0) result *= square;
  }
  return static_cast<Integer>(result);
}

/// An overflow wraps around.
VIEWBRIDGE_MATH Integer apply_to_integers(Function function, Integer a, Integer b, Integer c) {
  const auto x = static_cast<Unsigned64>(a);
  const auto y = static_cast<Unsigned64>(b);
  const auto negated = static_cast<Integer>(0 - x);
  // clang-format off
  switch (function) {
    case Function::negate: return negated;
    case Function::abs: return a < 0 ? negated : a;
    case Function::wrap_to_int32: return static_cast<int>(a);
    case Function::add: return static_cast<Integer>(x + y);
    case Function::subtract: return static_cast<Integer>(x - y);
    case Function::multiply: return static_cast<Integer>(x * y);
    case Function::divide: return b == 0 ? 0 : b == -1 ? negated : a / b;
    case Function::remainder: return b == 0 || b == -1 ? 0 : a % b;
    case Function::pow: return integer_pow(a, b);
    case Function::maximum: return a > b ? a : b;
    case Function::minimum: return a < b ? a : b;
    case Function::less: return a < b ? 1 : 0;
    case Function::less_or_equal: return a <= b ? 1 : 0;
    case Function::equal: return a == b ? 1 : 0;
    case Function::select: return a != 0 ? b : c;
    default: return a;
  }
  // clang-format on
}

/// Truncates. Past the range it gives the nearest integer, and for a NaN, 0.
VIEWBRIDGE_MATH Integer to_integer(double x) {
  if (is_nan(x)) return 0;
  constexpr Integer largest = ~Unsigned64{0} / 2;
  if (abs(x) >= 0x1p63) return x < 0 ? -largest - 1 : largest;
  return static_cast<Integer>(x);
}

template <class Number>
inline constexpr bool is_integer = static_cast<Number>(0.5) == 0;

template <class To, class From>
VIEWBRIDGE_MATH To convert(From x) {
  if constexpr (is_integer<To> && !is_integer<From>) {
    return static_cast<To>(to_integer(x));
  } else {
    return static_cast<To>(x);
  }
}

}  // namespace math
}  // namespace viewbridge::network
