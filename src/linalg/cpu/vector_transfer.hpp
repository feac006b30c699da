// Moves a group of matrices between an array and the lanes of a tile.
#pragma once

#include <utility>

#include "linalg/fused/tile.hpp"

namespace viewbridge::linalg::VIEWBRIDGE_BUILD {

/// The matrices from `first` on. Lanes past the end of the batch repeat the first.
struct Group {
  template <class T>
  T* address(const Stack& a, int lane, Index row, Index column) const {
    const Index matrix = first + (lane < count ? lane : 0);
    return static_cast<T*>(a.data) + (matrix * a.step) + (row * a.row_step) +
           (column * a.column_step);
  }

  Index first;
  int count;
};

using AllLanes = std::make_integer_sequence<int, lanes>;

template <class Element, int... lane>
Value from_lanes(const Element& element, std::integer_sequence<int, lane...> /*lanes*/) {
  return Value{static_cast<Real>(element(lane))...};
}

inline Value read_vector(const Real* from) {
  Value x;
  __builtin_memcpy(&x, from, sizeof(x));
  return x;
}

inline void write_vector(Real* to, Value x) { __builtin_memcpy(to, &x, sizeof(x)); }

/// Trades the odd runs of `span` lanes in `a` for the even ones in `b`.
template <int span, int... lane>
void trade_runs(Value& a, Value& b, std::integer_sequence<int, lane...> /*lanes*/) {
#ifdef __clang__
  const Value even = __builtin_shufflevector(a, b, (lane & span ? lanes + lane - span : lane)...);
  b = __builtin_shufflevector(a, b, (lane & span ? lanes + lane : lane + span)...);
#else
  const Value even = __builtin_shuffle(a, b, Bits{(lane & span ? lanes + lane - span : lane)...});
  b = __builtin_shuffle(a, b, Bits{(lane & span ? lanes + lane : lane + span)...});
#endif
  a = even;
}

template <int span = 1>
void transpose(Value* square) {
#pragma GCC unroll 16
  for (int i = 0; i < lanes; ++i) {
    if ((i & span) == 0) trade_runs<span>(square[i], square[i + span], AllLanes{});
  }
  if constexpr (2 * span < lanes) transpose<2 * span>(square);
}

/// Steps through a tile in the order of an array's memory.
class Cursor {
 public:
  explicit Cursor(Tile tile) : tile_(tile) {}

  Value& next() {
    Value& element = tile_(row_, column_);
    const bool wraps = ++column_ == tile_.columns;
    column_ = wraps ? 0 : column_;
    row_ += wraps ? 1 : 0;
    return element;
  }

 private:
  Tile tile_;
  int row_ = 0;
  int column_ = 0;
};

template <bool is_store>
void move_one(Value& element, Real* at, Index step, int count) {
  if (count == lanes && step == 1) {
    __builtin_prefetch(at + (Index{2} * lanes));  // there are more streams than the CPU can follow
    is_store ? write_vector(at, element) : void(element = read_vector(at));
  } else if (is_store) {
    for (int lane = 0; lane < count; ++lane) at[lane * step] = element[lane];
  } else {
    element =
        from_lanes([&](int lane) { return at[(lane < count ? lane : 0) * step]; }, AllLanes{});
  }
}

/// As many neighbouring elements as there are lanes, of as many matrices.
template <bool is_store>
void move_square(Cursor& cursor, Real* at, Index step) {
  Value square[lanes];
#pragma GCC unroll 16
  for (int i = 0; i < lanes; ++i) {
    square[i] = is_store ? cursor.next() : read_vector(at + (i * step));
    __builtin_prefetch(at + ((i + lanes) * step));  // for the next group
  }
  transpose(square);
#pragma GCC unroll 16
  for (int i = 0; i < lanes; ++i)
    is_store ? write_vector(at + (i * step), square[i]) : void(cursor.next() = square[i]);
}

/// Along the rows of the tile.
template <bool is_store>
void move_rows(Group group, Tile tile, const Stack& a) {
  Cursor cursor(tile);
  const auto move_run = [&](Real* start, int length) {
    int i = 0;
    for (; a.column_step == 1 && group.count == lanes && i + lanes <= length; i += lanes)
      move_square<is_store>(cursor, start + i, a.step);
    for (; i < length; ++i)
      move_one<is_store>(cursor.next(), start + (i * a.column_step), a.step, group.count);
  };
  if (tile.rows == 1 || a.row_step == tile.columns * a.column_step) {
    move_run(group.address<Real>(a, 0, 0, 0), tile.rows * tile.columns);
  } else {
    for (int row = 0; row < tile.rows; ++row)
      move_run(group.address<Real>(a, 0, row, 0), tile.columns);
  }
}

template <bool is_store>
void move(Group group, Tile tile, const Stack& a) {
  if (a.row_step == 1 && tile.rows > 1) {
    move_rows<is_store>(group, tile.transposed(), transposed(a));
  } else {
    move_rows<is_store>(group, tile, a);
  }
}

}  // namespace viewbridge::linalg::VIEWBRIDGE_BUILD
