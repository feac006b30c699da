// A pass over an array, reduced to the fewest loops, which also follows a second array, the row of
// each element and its place in that row.
#pragma once

#include <viewbridge/abi.h>

#include <array>
#include <cstdint>

#include "emulator/scan/limits.hpp"

namespace viewbridge::emulator {

/// Where a pass is, or how far one turn of a loop takes it. `at` and `other` count real numbers.
struct Position {
  std::int64_t at;
  std::int64_t other;
  std::int64_t row;
  std::int64_t in_row;
};

struct WalkLoop {
  std::int64_t count;
  Position step;
};

/// What has to hold of one array: its elements are written, finite and within their limits.
struct Check {
  vb_array array;
  int row_axis = VB_ANY;
  const Limits* limits = nullptr;
  const vb_array* before = nullptr;  // what is not finite there is the host's own, such as a mask
  bool was_marked = false;
};

struct Walk {
  /// `array` has elements, and `other` is null or has the same type and extents.
  Walk(const vb_array& array, const vb_array* other, int row_axis, bool tells_rows,
       bool tells_places);
  Walk(const Check& check, bool tells_rows)
      : Walk(check.array, check.before, check.row_axis, tells_rows,
             check.limits != nullptr && check.limits->count() > 1) {}

  /// The pieces of the innermost loop, of at most `length` turns, over all the outer loops.
  std::int64_t piece_count(std::int64_t length) const;

  vb_dtype part;  // the element's type, or that of each part of a complex one
  int depth = 0;  // at least 1
  std::array<WalkLoop, VB_MAX_RANK + 1> loops{};  // the innermost first
};

}  // namespace viewbridge::emulator
