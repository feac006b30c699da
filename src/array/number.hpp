// Single elements of any type, on the host.
#pragma once

#include <viewbridge/abi.h>

#include <array>
#include <cmath>
#include <cstdint>

#include "array/array.hpp"

namespace viewbridge::core {

struct Number {
  double real;
  double imaginary = 0;

  bool is_finite() const { return std::isfinite(real) && std::isfinite(imaginary); }
  double magnitude() const { return imaginary == 0 ? std::abs(real) : std::hypot(real, imaginary); }
  double squared() const { return (real * real) + (imaginary * imaginary); }
  Number operator-(Number other) const { return {real - other.real, imaginary - other.imaginary}; }
};

/// `index` counts elements from `data`.
using NumberReader = Number (*)(const void* data, std::int64_t index);
NumberReader reader_for(vb_dtype dtype);

/// The indices of an element, given its place in row-major order.
Axes index_at(const vb_array& array, std::int64_t element);

/// The bytes of one element that stands for "not written": a NaN that no arithmetic makes, and that
/// survives a cast between float and double. An integer or a bool gets 0xA5 in each byte.
struct UnwrittenMark {
  explicit UnwrittenMark(vb_dtype dtype);
  bool is_at(const void* data, std::int64_t index) const;

  alignas(16) std::array<unsigned char, 16> bytes{};
  int size;
};

}  // namespace viewbridge::core
