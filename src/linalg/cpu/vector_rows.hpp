// The rows of a square matrix during an elimination. On a CPU they stay in their tile, and a slot
// is a row. linalg/cuda/warp_rows.hpp has the other kind.
#pragma once

#include "linalg/cpu/vector_team.hpp"

namespace viewbridge::linalg::VIEWBRIDGE_BUILD {

class Rows {
 public:
  static constexpr bool are_in_registers = false;
  /// So many sums are under way at once.
  static constexpr int slots_together = 4;

  Rows(const Team& /*team*/, Tile tile) : tile_(tile) {}

  /// With the elements that `element` gives for each slot and column.
  template <class Element>
  Rows(const Team& /*team*/, Tile tile, const Element& element) : tile_(tile) {
    for (int slot = 0; slot < tile.rows; ++slot) {
      for (int column = 0; column < tile.columns; ++column)
        tile(slot, column) = element(slot, column);
    }
  }

  Value& operator()(int slot, int column) const { return tile_(slot, column); }

  /// Which row of the matrix a slot has now, and the slots that may have a row.
  int position(int slot) const { return slot; }
  int first_slot_for(int row) const { return row; }
  int last_slot_for(int row) const { return row; }

  /// `share` gives the whole team what `element` gives for the slot that has the row.
  int holder_of(int row) const { return row; }
  template <class Element>
  Value share(int holder, const Element& element) const {
    return element(holder);
  }

  /// Into the tile, each row at its position.
  void put_back() const {}

 protected:
  Tile tile_;
};

class PivotedRows : public Rows {
 public:
  /// The tile may have a right-hand side in one more column. Otherwise the origins are kept there.
  PivotedRows(const Team& team, Tile tile) : Rows(team, tile), team_(team) {
    if (tile.columns > tile.rows) return;
    for (int row = 0; row < tile.rows; ++row) origin(row) = label(row);
  }

  /// Which row of the given matrix a slot has.
  Label& origin(int slot) const { return tile_(slot, tile_.rows); }
  /// Whether the row that was first in that slot is now at that position.
  Mask has_moved(int slot, int row) const { return origin(row) == label(slot); }

  /// Exchanges row `k` with the first of the largest from there down in column `k`, and names it.
  Label bring_up_largest(int k, int first_column) const {
    Label other = label(k);
    Value largest = absolute(tile_(k, k));
    for (int row = k + 1; row < tile_.rows; ++row) {
      const Value size = absolute(tile_(row, k));
      // NaN wins too, so that its matrix is not taken for singular.
      const Mask wins = (size > largest) | is_nan(size);
      other = select(wins, label(row), other);
      largest = larger(size, largest);
    }
    team_.exchange_rows(tile_.corner(tile_.rows, tile_.rows + 1).from(0, first_column), k, other);
    return other;
  }

 private:
  const Team& team_;
};

}  // namespace viewbridge::linalg::VIEWBRIDGE_BUILD
