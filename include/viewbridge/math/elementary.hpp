// Elementary functions without branches, within 4 ulp, for a number or a vector.
// The polynomials are Chebyshev fits, on the intervals that their comments give.
#pragma once

#include "lanes.hpp"

namespace viewbridge::network::math {

template <class V>
inline constexpr double ln2_high = is_single<V> ? 0x1.62e43p-1 : 0x1.62e42fefa39efp-1;
template <class V>
inline constexpr double ln2_low = is_single<V> ? -0x1.05c61p-29 : 0x1.abc9e3b39803fp-56;

/// A NaN in either is the result. Of two equal values, such as zeros, the second is.
template <class V>
VIEWBRIDGE_MATH V maximum(V a, V b) {
  return is_nan(a) ? a : (a > b ? a : b);
}

template <class V>
VIEWBRIDGE_MATH V minimum(V a, V b) {
  return is_nan(a) ? a : (a < b ? a : b);
}

/// These two keep a NaN.
template <class V>
VIEWBRIDGE_MATH V at_most(V x, double limit) {
  return splat<V>(limit) < x ? splat<V>(limit) : x;
}

template <class V>
VIEWBRIDGE_MATH V at_least(V x, double limit) {
  return splat<V>(limit) > x ? splat<V>(limit) : x;
}

/// Ties go to the even integer.
template <class V>
VIEWBRIDGE_MATH V round(V x) {
  const V large = splat<V>(integer_threshold<V>);
  return abs(x) < large ? with_sign(plus(abs(x), large) - large, x) : x;
}

template <class V>
VIEWBRIDGE_MATH V floor(V x) {
  const V nearest = round(x);
  return nearest > x ? nearest - splat<V>(1) : nearest;
}

/// Adding this rounds a small number to an integer, and leaves its biased exponent in the low bits.
template <class V>
VIEWBRIDGE_MATH V exponent_shifter() {
  return splat<V>(1.5 * integer_threshold<V> + exponent_bias<V>);
}

/// 2^n, from n + exponent_shifter().
template <class V>
VIEWBRIDGE_MATH V power_of_two(V shifted) {
  return bit_cast<V>(bits_of(shifted) << fraction_bits<V>);
}

/// exp(x) = 2^n (1 + rest)
template <class V>
struct Exponential {
  V shifted;  // n + exponent_shifter()
  V rest;
};

template <class V>
VIEWBRIDGE_MATH Exponential<V> split_exponential(V x) {
  const V shifted = fma(x, splat<V>(1.4426950408889634), exponent_shifter<V>());
  const V n = shifted - exponent_shifter<V>();
  const V r = fma(n, splat<V>(-ln2_low<V>), fma(n, splat<V>(-ln2_high<V>), x));
  V series;  // (exp(r) - 1 - r) / r^2 for |r| <= log(2) / 2
  if constexpr (is_single<V>) {
    series = polynomial(r, 0.5, 0.16666577, 0.0416665546, 0.00836317763, 0.00139261818);
  } else {
    series = polynomial(r, 0.5, 0.1666666666666667, 0.04166666666666667, 0.008333333333326136,
                        0.001388888888888375, 0.00019841269874815834, 2.480158732554432e-05,
                        2.7557255406285044e-06, 2.7557273647451087e-07, 2.5105214474751413e-08,
                        2.0914685161418067e-09);
  }
  return {shifted, fma(times(r, r), series, r)};
}

/// In two steps, since 2^n itself may be out of range.
template <class V>
VIEWBRIDGE_MATH V join_exponential(Exponential<V> parts) {
  const V shifter = exponent_shifter<V>();
  const V half = fma(parts.shifted - shifter, splat<V>(0.5), shifter);
  const V first = power_of_two(half);
  return times(fma(parts.rest, first, first), power_of_two(parts.shifted - half + shifter));
}

/// Past this, exp is zero or infinite.
template <class V>
inline constexpr double exp_limit = is_single<V> ? 105 : 750;

template <class V>
VIEWBRIDGE_MATH V exp(V x) {
  return join_exponential(split_exponential(at_most(at_least(x, -exp_limit<V>), exp_limit<V>)));
}

/// exp(x) - 1 for |x| <= 80.
template <class V>
VIEWBRIDGE_MATH V moderate_expm1(V x) {
  const Exponential<V> parts = split_exponential(x);
  const V scale = power_of_two(parts.shifted);
  return fma(parts.rest, scale, scale - splat<V>(1));
}

template <class V>
VIEWBRIDGE_MATH V expm1(V x) {
  const V moderate = with_sign(abs(moderate_expm1(at_least(x, -80))), x);
  return x > splat<V>(80) ? exp(x) : moderate;
}

template <class V>
VIEWBRIDGE_MATH V tanh(V x) {
  const V t = moderate_expm1(at_most(abs(x + x), 80));
  return with_sign(tame_over(t, t + splat<V>(2)), x);
}

template <class V>
VIEWBRIDGE_MATH V sigmoid(V x) {
  const V small = join_exponential(split_exponential(at_least(-abs(x), -exp_limit<V>)));
  return tame_over(x < splat<V>(0) ? small : splat<V>(1), small + splat<V>(1));
}

/// x = 2^exponent (1 + rest), with 1 + rest between sqrt(1/2) and sqrt(2).
template <class V>
struct Logarithm {
  V exponent;
  V rest;
};

/// `x` is positive and finite.
template <class V>
VIEWBRIDGE_MATH Logarithm<V> split_logarithm(V x) {
  const V large = splat<V>(integer_threshold<V>);
  const auto is_denormal = x < splat<V>(is_single<V> ? 0x1p-126 : 0x1p-1022);
  const BitsOf<V> bits = bits_of(is_denormal ? x * large : x);
  const BitsOf<V> one = bits_of(splat<V>(1));
  const BitsOf<V> biased = (bits + one - bits_of(splat<V>(0.7071067811865476))) >> fraction_bits<V>;
  const V bias = splat<V>(exponent_bias<V>) + (is_denormal ? splat<V>(fraction_bits<V>) : V{});
  return {bit_cast<V>(biased | bits_of(large)) - large - bias,
          bit_cast<V>(bits + one - (biased << fraction_bits<V>)) - splat<V>(1)};
}

template <class V>
VIEWBRIDGE_MATH V log(V x) {
  const Logarithm<V> parts = split_logarithm(x);
  const V s = tame_over(parts.rest, parts.rest + splat<V>(2));
  const V z = times(s, s);
  V series;  // (2 atanh(s) / s - 2) / z for z <= 0.0295
  if constexpr (is_single<V>) {
    series = polynomial(z, 0.66666685, 0.399887784, 0.295800462);
  } else {
    series = polynomial(z, 0.666666666666667, 0.3999999999989945, 0.28571428626001427,
                        0.22222211130560726, 0.18182889433757515, 0.15331711346672997,
                        0.14616576421644387);
  }
  // 2 s = rest - s rest, which keeps the largest term exact.
  const V near_one = fma(s, fma(z, series, -parts.rest), parts.rest);
  const V finite = fma(parts.exponent, splat<V>(ln2_high<V>),
                       fma(parts.exponent, splat<V>(ln2_low<V>), near_one));
  const V not_positive = x == splat<V>(0) ? -infinity_of<V>() : nan_of<V>();
  return x > splat<V>(0) ? (x < infinity_of<V>() ? finite : x) : not_positive;
}

template <class V>
VIEWBRIDGE_MATH V log1p(V x) {
  const V sum = plus(x, splat<V>(1));
  const V lost = over(minus(x, sum - splat<V>(1)), sum);
  return sum == splat<V>(1) ? x : log(sum) + (is_nan(lost) ? V{} : lost);
}

template <class V>
VIEWBRIDGE_MATH V erf(V x) {
  const V a = at_most(abs(x), is_single<V> ? 4 : 6);
  const V z = times(a, a);
  const V t = tame_over(splat<V>(1), a + splat<V>(2)) - splat<V>(0.25);
  V series;  // erf(a) / a - 1 for a <= 1
  V tail;    // erfc(a) exp(z) for a >= 1
  if constexpr (is_single<V>) {
    series = polynomial(z, 0.128379166, -0.376126267, 0.112835947, -0.026854212, 0.00518908742,
                        -0.000801686429, 7.87587506e-05);
    tail = polynomial(t, 0.255395676, 1.70874396, 3.86653122, 5.05397159, 0.95548717, -6.97460749,
                      -3.4323474);
  } else {
    series = polynomial(z, 0.12837916709551256, -0.37612638903183543, 0.11283791670945006,
                        -0.02686617064323777, 0.0052239776071164225, -0.0008548325975389692,
                        0.00012055294904839707, -1.492473690741966e-05, 1.6447424703317362e-06,
                        -1.6208483801871705e-07, 1.3720064546777686e-08, -7.795898827002142e-10);
    tail =
        polynomial(t, 0.2553956763105057, 1.708743389655834, 3.866531107879802, 5.054629185005612,
                   0.9556204548240508, -7.165400820941389, -3.4698982315685205, 16.088712994391187,
                   2.8542667062102476, -45.7086789412631, 28.89912445218672, 115.93361526636036,
                   -237.67173049181665, -124.78405966087504, 1113.014517279472, 239.24359154423945);
  }
  const Exponential<V> parts = split_exponential(-z);
  const V scale = power_of_two(parts.shifted);
  const V large = fma(fma(parts.rest, scale, scale), -tail, splat<V>(1));
  return with_sign(a < splat<V>(1) ? fma(a, series, a) : large, x);
}

}  // namespace viewbridge::network::math
