#include "array/difference.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "array/array.hpp"
#include "array/dtype.hpp"

namespace viewbridge::core {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

struct Number {
  double real;
  double imaginary = 0;

  bool is_finite() const { return std::isfinite(real) && std::isfinite(imaginary); }
  double magnitude() const { return imaginary == 0 ? std::abs(real) : std::hypot(real, imaginary); }
};

template <class T>
T load(const void* data, std::int64_t index) {
  return static_cast<const T*>(data)[index];
}

template <class T>
Number read_real(const void* data, std::int64_t index) {
  return {static_cast<double>(load<T>(data, index))};
}

template <class T>
Number read_complex(const void* data, std::int64_t index) {
  return {load<T>(data, 2 * index), load<T>(data, (2 * index) + 1)};
}

template <int FractionBits>
Number read_half(const void* data, std::int64_t index) {
  constexpr int top = (1 << (15 - FractionBits)) - 1;
  const int bits = load<std::uint16_t>(data, index);
  const int exponent = (bits >> FractionBits) & top;
  const int fraction = bits & ((1 << FractionBits) - 1);
  double value = std::ldexp(fraction + (exponent != 0 ? 1 << FractionBits : 0),
                            std::max(exponent, 1) - (top / 2) - FractionBits);
  if (exponent == top) value = fraction != 0 ? std::nan("") : infinity;
  return {(bits >> 15) != 0 ? -value : value};
}

/// In the order of `dtypes`.
constexpr std::array<Number (*)(const void*, std::int64_t), dtypes.size()> readers{
    read_real<double>,
    read_real<float>,
    read_half<10>,
    read_half<7>,
    read_real<std::int32_t>,
    read_real<std::int64_t>,
    read_real<std::int16_t>,
    read_real<std::int8_t>,
    read_real<std::uint32_t>,
    read_real<std::uint64_t>,
    read_real<std::uint16_t>,
    read_real<std::uint8_t>,
    read_real<std::uint8_t>,
    read_complex<double>,
    read_complex<float>};

double gap(double a, double b) {
  if (a == b || (std::isnan(a) && std::isnan(b))) return 0;
  return std::isfinite(a) && std::isfinite(b) ? a - b : infinity;
}

/// A double cannot tell large neighbours apart.
template <class Integer>
double exact_gap(const vb_array& a, const vb_array& b, std::int64_t index) {
  const auto [low, high] =
      std::minmax({load<Integer>(a.data, index), load<Integer>(b.data, index)});
  return static_cast<double>(static_cast<std::uint64_t>(high) - static_cast<std::uint64_t>(low));
}

}  // namespace

Difference difference(const vb_array& actual, const vb_array& expected, Tolerance tolerance) {
  const auto read_actual = readers.at(index_of(actual.dtype));
  const auto read_expected = readers.at(index_of(expected.dtype));
  const auto both_are = [&](vb_dtype dtype) {
    return same_dtype(actual.dtype, dtype) && same_dtype(expected.dtype, dtype);
  };
  const bool are_signed = both_are({VB_INT, 8});
  const bool are_unsigned = both_are({VB_UINT, 8});
  if (expected.dtype.kind == VB_INT || expected.dtype.kind == VB_UINT) tolerance.relative = 0;

  Difference found{element_count(expected), 0, 0, 0, 0};
  for (std::int64_t index = 0; index < found.count; ++index) {
    const Number ours = read_actual(actual.data, index);
    const Number theirs = read_expected(expected.data, index);
    double error =
        Number{gap(ours.real, theirs.real), gap(ours.imaginary, theirs.imaginary)}.magnitude();
    if (are_signed) error = exact_gap<std::int64_t>(actual, expected, index);
    if (are_unsigned) error = exact_gap<std::uint64_t>(actual, expected, index);
    const double size = theirs.is_finite() ? theirs.magnitude() : 0;
    const double allowed = tolerance.absolute + (size != 0 ? tolerance.relative * size : 0);
    found.outside += error > allowed || error == infinity ? 1 : 0;
    found.max_error = std::max(found.max_error, error);
    found.squared_error += error * error;
    found.squared_value += size * size;
  }
  return found;
}

std::optional<std::int64_t> find_non_finite(const vb_array& array, const vb_array* before) {
  const auto read = readers.at(index_of(array.dtype));
  const std::int64_t count = element_count(array);
  for (std::int64_t index = 0; index < count; ++index) {
    if (read(array.data, index).is_finite()) continue;
    if (before == nullptr || read(before->data, index).is_finite()) return index;
  }
  return std::nullopt;
}

}  // namespace viewbridge::core
