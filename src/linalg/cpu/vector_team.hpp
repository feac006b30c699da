// The CPU's team: one thread, with a matrix in each lane. linalg/cuda/warp_team.hpp is the other.
#pragma once

#include "linalg/cpu/vector_transfer.hpp"

namespace viewbridge::linalg::VIEWBRIDGE_BUILD {

/// A stack may have fewer columns than the tile.
inline Tile within(Tile tile, const Stack& a) {
  return tile.corner(tile.rows,
                     a.columns < tile.columns ? static_cast<int>(a.columns) : tile.columns);
}

// One copy serves the kernels whose size is not known.
[[gnu::noinline, gnu::flatten]] inline void load_group(Group group, Tile to, const Stack& from) {
  move<false>(group, within(to, from), from);
}

[[gnu::noinline, gnu::flatten]] inline void store_group(Group group, const Stack& to, Tile from) {
  move<true>(group, within(from, to), to);
}

struct Team {
  static constexpr int size = 1;
  static constexpr int rank = 0;
  static constexpr int most_slots = longest_fused_side;

  Room room() const { return layout; }

  // Among the threads.
  void sync() const {}
  Value sum(Value x) const { return x; }
  Value largest(Value x) const { return x; }

  /// The tile is filled by the time that `await` returns.
  void fetch(Tile to, const Stack& from) const {
    is_unrolled ? move<false>(group, to, from) : load_group(group, to, from);
  }
  void await() const {}

  void store(const Stack& to, Tile from, Part part) const {
    is_unrolled ? move<true>(group, from, to) : store_group(group, to, from);
    if (part == Part::whole) return;
    for (int lane = 0; lane < group.count; ++lane) {
      for (int column = 0; column < from.columns; ++column) {
        for (int row = column + 1; row < from.rows; ++row)
          *group.address<Real>(to, lane, row, column) = 0;
      }
    }
  }

  /// A hint that the first column will be read.
  void expect(const Stack& /*a*/) const {}

  Value read(const Stack& a, int row, Index column) const {
    Value x;
    move_one<false>(x, group.address<Real>(a, 0, row, column), a.step, group.count);
    return x;
  }

  void write(const Stack& a, int row, Index column, Value x) const {
    move_one<true>(x, group.address<Real>(a, 0, row, column), a.step, group.count);
  }

  Value gather(const Stack& a, Label row, Index column) const {
    const Integers whole = integers_of(row);
    return from_lanes([&](int lane) { return *group.address<Real>(a, lane, whole[lane], column); },
                      AllLanes{});
  }

  void scatter(const Stack& a, Label row, Index column, Value x) const {
    const Integers whole = integers_of(row);
    for (int lane = 0; lane < group.count; ++lane)
      *group.address<Real>(a, lane, whole[lane], column) = x[lane];
  }

  Label read_label(const Stack& a, int row) const {
    return from_lanes([&](int lane) { return *group.address<int>(a, lane, row, 0); }, AllLanes{});
  }

  void write_label(const Stack& a, int row, Label x) const {
    const Integers whole = integers_of(x);
    for (int lane = 0; lane < group.count; ++lane)
      *group.address<int>(a, lane, row, 0) = whole[lane];
  }

  /// Of row `k` with each matrix's own `other`, which is not above it.
  void exchange_rows(Tile a, int k, Label other) const {
    const auto exchange_with = [&](int row) {
      const Mask is_chosen = other == label(row);
      for (int column = 0; column < a.columns; ++column) {
        const Value upper = a(k, column);
        const Value lower = a(row, column);
        a(k, column) = select(is_chosen, lower, upper);
        a(row, column) = select(is_chosen, upper, lower);
      }
    };
    if (a.rows - k <= (lanes / 2) + 2) {
      for (int row = k + 1; row < a.rows; ++row) exchange_with(row);
      return;
    }
    const Integers whole = integers_of(other);
    unsigned chosen = 0;
    for (int lane = 0; lane < lanes; ++lane) chosen |= 1U << whole[lane];
    for (chosen &= ~(1U << k); chosen != 0; chosen &= chosen - 1)
      exchange_with(__builtin_ctz(chosen));
  }

  int rows;
  int columns;
  int vectors;
  Room layout;
  Value* memory;
  Group group;
  bool is_unrolled;
};

}  // namespace viewbridge::linalg::VIEWBRIDGE_BUILD
