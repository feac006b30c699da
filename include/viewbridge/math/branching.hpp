// The functions that need branches. They work on one double at a time, and so serve floats too.
#pragma once

#include "elementary.hpp"

namespace viewbridge::network::math {

/// x = turns pi / 2 + rest, with |rest| at most about pi / 4.
struct Angle {
  Unsigned32 turns;
  double rest;
};

inline constexpr double half_pi = 0x1.921fb54442d18p+0;

/// Payne and Hanek's method: only 192 bits of 2 / pi bear on the fraction of x * 2 / pi.
VIEWBRIDGE_MATH Angle reduce_large_angle(double x) {
  constexpr Unsigned32 two_over_pi[] = {
      0,          0,          0xA2F9836E, 0x4E441529, 0xFC2757D1, 0xF534DDC0, 0xDB629599,
      0x3C439041, 0xFE5163AB, 0xDEBBC561, 0xB7246E3A, 0x424DD2E0, 0x06492EEA, 0x09D1921C,
      0xFE1DEB1C, 0xB129A73E, 0xE88235F5, 0x2EBB4484, 0xE99C7026, 0xB45F7E41, 0x3991D639,
      0x835339F4, 0x9C845F8B, 0xBDF9283B, 0x1FF897FF, 0xDE05980F, 0xEF2F118B, 0x5A0A6D1F,
      0x6D367ECF, 0x27CB09B7, 0x4F463F66, 0x9E5FEA2D, 0x7527BAC7, 0xEBE5F17B, 0x3D0739F7,
      0x8A5292EA, 0x6BFB5FB1, 0x1F8D5D08, 0x56033046, 0xFC7B6BAB};
  constexpr int words = 6;
  const Unsigned64 bits = bits_of(x);
  const Unsigned64 significand[] = {bits & 0xFFFFFFFF, ((bits >> 32) & 0xFFFFF) | 0x100000};
  // The bits before this one only add whole circles.
  const int first_bit = static_cast<int>(bits >> 52) - 1075 + 62;
  Unsigned32 product[words] = {};  // the lowest word first, with two bits before the point
  for (int half = 0; half < 2; ++half) {
    Unsigned64 carry = 0;
    for (int word = 0; word + half < words; ++word) {
      const Unsigned32* at = two_over_pi + first_bit / 32 + (words - 1 - word);
      const Unsigned64 window = ((Unsigned64{at[0]} << 32 | at[1]) << first_bit % 32) >> 32;
      carry += window * significand[half] + product[word + half];
      product[word + half] = static_cast<Unsigned32>(carry);
      carry >>= 32;
    }
  }
  const bool rounds_up = (product[words - 1] >> 29 & 1) != 0;
  double fraction = 0;
  for (int word = 0; word < words; ++word) {
    const Unsigned32 digits = rounds_up ? ~product[word] : product[word];
    fraction = fraction * 0x1p-32 + (word == words - 1 ? digits & 0x3FFFFFFF : digits);
  }
  return {(product[words - 1] >> 30) + (rounds_up ? 1 : 0),
          times(fraction * (rounds_up ? -0x1p-30 : 0x1p-30), half_pi)};
}

/// sin(x + turns pi / 2), for an `x` that is not negative.
VIEWBRIDGE_MATH double turned_sine(double x, Unsigned32 turns) {
  if (!(x < infinity_of<double>())) return nan_of<double>();
  Angle angle{};
  if (x < 0x1p30) {
    const double n = round(times(x, 0.6366197723675814));
    const double rest = fma(n, -0x1.1a62633145c07p-54, fma(n, -half_pi, x));
    angle = {static_cast<Unsigned32>(n), fma(n, 0x1.f1976b7ed8fbcp-110, rest)};
  } else {
    angle = reduce_large_angle(x);
  }
  turns += angle.turns;
  const double z = times(angle.rest, angle.rest);
  const double value =
      turns % 2 == 0 ? fma(times(angle.rest, z),
                           polynomial(z, -1 / 6., 1 / 120., -1 / 5040., 1 / 362880., -1 / 39916800.,
                                      1 / 6227020800., -1 / 1307674368000., 1 / 355687428096000.),
                           angle.rest)
                     : polynomial(z, 1, -0.5, 1 / 24., -1 / 720., 1 / 40320., -1 / 3628800.,
                                  1 / 479001600., -1 / 87178291200., 1 / 20922789888000.);
  return turns % 4 < 2 ? value : -value;
}

VIEWBRIDGE_MATH bool has_sign(double x) { return bits_of(x) >> 63 != 0; }

VIEWBRIDGE_MATH double sin(double x) {
  if (x == 0) return x;
  return turned_sine(abs(x), has_sign(x) ? 2 : 0);
}

VIEWBRIDGE_MATH double cos(double x) { return turned_sine(abs(x), 1); }

/// A number with twice the digits of a double.
struct Wide {
  double high;
  double low;
};

/// `a` is zero or the larger.
VIEWBRIDGE_MATH Wide add(Wide a, Wide b) {
  const double sum = a.high + b.high;
  return {sum, a.high - sum + b.high + (a.low + b.low)};
}

VIEWBRIDGE_MATH Wide multiply(Wide a, Wide b) {
  const double product = times(a.high, b.high);
  return {product, fma(a.high, b.low, fma(a.low, b.high, fma(a.high, b.high, -product)))};
}

/// pow multiplies the error of a logarithm by up to 745, so this one has a dozen bits to spare.
VIEWBRIDGE_MATH Wide wide_log(double x) {
  const Logarithm<double> parts = split_logarithm(x);
  const Wide divisor = add({2, 0}, {parts.rest, 0});
  Wide s{parts.rest / divisor.high, 0};
  s.low = fma(-s.high, divisor.low, fma(-s.high, divisor.high, parts.rest)) / divisor.high;
  const Wide z = multiply(s, s);
  const double tail =
      times(z.high, polynomial(z.high, 2 / 5., 2 / 7., 2 / 9., 2 / 11., 2 / 13., 2 / 15., 2 / 17.,
                               2 / 19., 2 / 21., 2 / 23., 2 / 25.));
  const Wide series = add({2 / 3., 0x1.5555555555555p-55}, {tail, 0});
  const Wide near_one = multiply(s, add({2, 0}, multiply(z, series)));
  return add(multiply({parts.exponent, 0}, {ln2_high<double>, ln2_low<double>}), near_one);
}

/// With the special cases of C's pow.
VIEWBRIDGE_MATH double pow(double x, double y) {
  if (y == 0 || x == 1) return 1;
  if (is_nan(x) || is_nan(y)) return nan_of<double>();
  const double base = abs(x);
  const bool is_whole = round(y) == y;
  if (x < 0 && base < infinity_of<double>() && !is_whole) return nan_of<double>();
  const double sign = has_sign(x) && is_whole && round(y / 2) != y / 2 ? -1 : 1;
  if (base == 1) return sign;
  const double extreme = sign * ((base > 1) == (y > 0) ? infinity_of<double>() : 0);
  if (base == 0 || base == infinity_of<double>()) return extreme;
  const Wide exponent = multiply(wide_log(base), {y, 0});
  if (abs(exponent.high) > exp_limit<double>) return extreme;
  Exponential<double> parts = split_exponential(exponent.high);
  parts.rest += fma(parts.rest, exponent.low, exponent.low);
  return sign * join_exponential(parts);
}

/// C's fmod, which not every device computes exactly.
VIEWBRIDGE_MATH double remainder(double x, double y) {
  if (!(abs(x) < infinity_of<double>() && abs(y) > 0)) return nan_of<double>();
  if (abs(x) < abs(y)) return x;
  constexpr Unsigned64 unit = Unsigned64{1} << 52;
  const auto exponent = [](Unsigned64 bits) { return bits < unit ? 1 : bits / unit; };
  const auto digits = [&](Unsigned64 bits) { return bits - (exponent(bits) - 1) * unit; };
  const Unsigned64 dividend = bits_of(abs(x));
  const Unsigned64 divisor = bits_of(abs(y));
  Unsigned64 rest = digits(dividend) % digits(divisor);
  for (Unsigned64 gap = exponent(dividend) - exponent(divisor); gap > 0;) {
    const Unsigned64 step = gap < 11 ? gap : 11;
    rest = (rest << step) % digits(divisor);
    gap -= step;
  }
  const auto scale = bit_cast<double>(exponent(divisor) * unit);
  return with_sign(static_cast<double>(rest) * 0x1p-52 * scale, x);
}

}  // namespace viewbridge::network::math
