// The rows of a square matrix during an elimination, in the registers of a team. A row never
// leaves its slot: an exchange changes only the positions that two rows are known by.
// linalg/cpu/vector_rows.hpp says what the members do.
#pragma once

namespace viewbridge::linalg::VIEWBRIDGE_BUILD {

template <bool has_pivots>
class RowsInRegisters {
 public:
  static constexpr bool are_in_registers = true;
  static constexpr int slots_together = Team::most_slots;

  struct Holder {
    int thread;
    int row;
  };

  RowsInRegisters(const Team& team, Tile tile)
      : RowsInRegisters(team, tile, [&](int slot, int column) {
          return tile(team.rank + (slot * Team::size), column);
        }) {}

  template <class Element>
  RowsInRegisters(const Team& team, Tile tile, const Element& element) : team_(team), tile_(tile) {
#pragma unroll
    for (int slot = 0; slot < slots; ++slot) {
      positions_[slot] = origin(slot);
#pragma unroll
      for (int column = 0; column <= order; ++column)
        values_[slot][column] = has_row(slot) && column < tile.columns ? element(slot, column) : 0;
    }
  }

  Value& operator()(int slot, int column) { return values_[slot][column]; }

  int position(int slot) const { return positions_[slot]; }
  int first_slot_for(int row) const { return has_pivots ? 0 : row / Team::size; }
  int last_slot_for(int row) const { return has_pivots ? slots - 1 : row / Team::size; }
  Label origin(int slot) const { return team_.rank + (slot * Team::size); }
  Mask has_moved(int slot, int row) const { return positions_[slot] == row; }

  Holder holder_of(int row) const {
    if (!has_pivots) return {row % Team::size, row};
    return {static_cast<int>(holders_[row / 4] >> (8 * (row % 4))), row};
  }

  template <class Element>
  Value share(Holder holder, const Element& element) const {
    Value x = element(first_slot_for(holder.row));
#pragma unroll
    for (int slot = 1; has_pivots && slot < slots; ++slot)
      x = select(positions_[slot] == holder.row, element(slot), x);
    // The shuffle takes the thread modulo the team's size, and so ignores the higher bytes.
    return Team::size == 1 ? x : __shfl_sync(whole_warp, x, holder.thread, Team::size);
  }

  void put_back() const {
    team_.sync();
#pragma unroll
    for (int slot = 0; slot < slots; ++slot) {
#pragma unroll
      for (int column = 0; column < order; ++column) {
        if (has_row(slot)) tile_(positions_[slot], column) = values_[slot][column];
      }
    }
    team_.sync();
  }

  Label bring_up_largest(int k, int /*first_column*/) {
    using Key = decltype(size_key(Value{}, true));
    const auto size_in = [&](int slot) {
      return size_key(values_[slot][k], has_row(slot) && positions_[slot] >= k);
    };
    const auto name_of = [&](int slot) { return (positions_[slot] << 8) + team_.rank; };
    Key largest = size_in(0);
    int winner = name_of(0);
    const auto consider = [&](Key size, int candidate) {
      const bool wins = size > largest || (size == largest && candidate < winner);
      largest = wins ? size : largest;
      winner = wins ? candidate : winner;
    };
#pragma unroll
    for (int slot = 1; slot < slots; ++slot) consider(size_in(slot), name_of(slot));
    // The leading bits nearly always decide, and they fit in one shuffle.
    const int leading = static_cast<int>(largest >> (8 * (sizeof(Key) - sizeof(int))));
    const unsigned leaders =
        Team::size > 2 ? __ballot_sync(whole_warp, leading == team_.largest(leading)) : 0;
    if (__popc(leaders) == 32 / Team::size) {
      const int leader = __ffs(leaders >> (threadIdx.x & (32 - Team::size))) - 1;
      winner = __shfl_sync(whole_warp, winner, leader, Team::size);
    } else {
#pragma unroll 1
      for (int span = 1; span < Team::size; span *= 2)
        consider(team_.from_partner(largest, span), team_.from_partner(winner, span));
    }

    holders_[k / 4] |= static_cast<unsigned>(winner & 0xff) << (8 * (k % 4));
    const int other = winner >> 8;
#pragma unroll
    for (int& position : positions_)
      position = position == other ? k : position == k ? other : position;
    return other;
  }

 private:
  static constexpr int order = Team::rows;
  static constexpr int slots = Team::most_slots;

  bool has_row(int slot) const { return (slot + 1) * Team::size <= order || origin(slot) < order; }

  const Team& team_;
  Tile tile_;
  Value values_[slots][order + 1];
  int positions_[slots];
  unsigned holders_[(order + 3) / 4] = {};  // a byte for each position: the thread that has it
};

using Rows = RowsInRegisters<false>;
using PivotedRows = RowsInRegisters<true>;

}  // namespace viewbridge::linalg::VIEWBRIDGE_BUILD
