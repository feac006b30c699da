// Compares the numbers in dense, row-major host arrays with equal extents.
#pragma once

#include <viewbridge/abi.h>

#include <cstdint>
#include <optional>

namespace viewbridge::core {

/// How far one field is from its reference.
struct Difference {
  std::int64_t count = 0;
  std::int64_t outside =
      0;  // elements past the tolerance, or that differ at all where there is none
  double max_error = 0;
  double squared_error = 0;  // summed over the elements
  double squared_value = 0;  // of the reference
};

struct Tolerance {
  double relative = 0;
  double absolute = 0;
};

/// The types may differ. NaN equals NaN, and is infinitely far from any other value.
Difference difference(const vb_array& actual, const vb_array& expected, Tolerance tolerance);

/// The first element that is NaN or infinite, and was not so in `before`, if that is given.
std::optional<std::int64_t> find_non_finite(const vb_array& array, const vb_array* before);

}  // namespace viewbridge::core
