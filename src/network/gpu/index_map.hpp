// Where the elements of a view are, in a form that is short in source code.
#pragma once

#include <tuple>

#include "network/cpu/placement.hpp"

namespace viewbridge::network::gpu {

using cpu::Table;

/// One digit of an index, whose place is `table[digit]`, or `stride * digit` if there is no table.
struct Digit {
  Index extent;
  Index stride;
  Table table;

  auto key() const { return std::tie(extent, stride, table); }
  bool operator<(const Digit& other) const { return key() < other.key(); }
};

/// From the row-major number of an element to `base` plus the places of that number's digits.
struct IndexMap {
  Index base = 0;
  std::vector<Digit> digits;  // the slowest first

  /// Over the axes that `tables` describe.
  static IndexMap of(Index base, const std::vector<Table>& tables);

  Index operator()(Index index) const;
  /// Whether it gives each of `count` elements its own number.
  bool is_identity(Index count) const;
  bool is_one_place() const;
  /// Whether map(first + k) = map(first) + map(k) - base, for k below `step` and each multiple
  /// `first` of it.
  bool repeats_after(Index step) const;

  bool operator<(const IndexMap& other) const {
    return std::tie(base, digits) < std::tie(other.base, other.digits);
  }
};

}  // namespace viewbridge::network::gpu
