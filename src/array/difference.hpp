// Compares the numbers in dense, row-major host arrays with equal extents.
#pragma once

#include <viewbridge/abi.h>

#include <cstdint>
#include <optional>

namespace viewbridge::core {

struct Tolerance {
  double relative = 0;
  double absolute = 0;
};

/// The types may differ. NaN equals NaN, and is infinitely far from any other value.
vb_difference difference(const vb_array& actual, const vb_array& expected, Tolerance tolerance);

/// The first element that is NaN or infinite, and was not so in `before`, if that is given.
std::optional<std::int64_t> find_non_finite(const vb_array& array, const vb_array* before);

}  // namespace viewbridge::core
