// Compares the numbers in dense, row-major host arrays with equal extents.
#pragma once

#include <viewbridge/abi.h>

#include <cstdint>
#include <optional>
#include <vector>

#include "array/array.hpp"
#include "array/number.hpp"

namespace viewbridge::core {

/// The mean and variance of some numbers, in a form that merges without cancellation.
struct Spread {
  std::int64_t count = 0;
  Number mean{0};
  double squares = 0;  // of the distances from the mean

  void add(const Spread& other);
};

struct WorstElement {
  double value = 0;
  double expected = 0;
  std::int64_t call = 0;
  std::int32_t process = 0;
  std::int32_t axes = 0;
  Axes index{};
};

/// How far some elements are from their reference.
struct Difference {
  std::int64_t count = 0;
  std::int64_t unwritten = 0;
  std::int64_t outside = 0;  // past the tolerance, or infinitely wrong
  double max_error = 0;
  double error_sum = 0;
  double squared_error = 0;  // summed over the elements
  double squared_value = 0;  // of the reference
  Spread signal;             // the reference's finite values, or its changes
  WorstElement worst;

  void add(const Difference& other);
};

struct Tolerance {
  double relative = 0;
  double absolute = 0;
};

struct Comparison {
  const vb_array& actual;
  const vb_array& expected;
  const vb_array* before = nullptr;  // what an array that is updated in place started from
  bool was_marked = false;           // whether `actual` started as `unwritten_mark`
};

/// One for each index of `axis`, or one in all for VB_ANY. The types may differ. NaN equals NaN,
/// and is infinitely far from any other value, as is an element that was not written. An element
/// is left out if both sides mask it, with NaN, infinity or a usual fill value.
std::vector<Difference> differences(const Comparison& arrays, std::optional<Tolerance> tolerance,
                                    int axis);

/// The first element that is NaN or infinite, and was not so in `before`, if that is given.
std::optional<std::int64_t> find_non_finite(const vb_array& array, const vb_array* before);

}  // namespace viewbridge::core
