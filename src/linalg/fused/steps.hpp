// What several kernels do with their team.
#pragma once

#ifndef __CUDACC_RTC__
#include "linalg/cpu/vector_team.hpp"
#endif

namespace viewbridge::linalg::VIEWBRIDGE_BUILD {

/// The rows are dealt out to the threads in turn, and each thread keeps its own in slots.
inline int slots_for(int rows) { return (rows + Team::size - 1) / Team::size; }
inline int row_in(const Team& team, int slot) { return team.rank + (slot * Team::size); }

template <class T>
void keep_in_slot(const Team& team, T* slots, int row, T value) {
  if (team.rank == row % Team::size) slots[row / Team::size] = value;
}

inline Tile first_tile(const Team& team) {
  return {team.memory, team.rows, team.columns, team.room().width, 1};
}

inline Tile second_tile(const Team& team) {
  return {team.memory + team.room().second, team.columns, team.columns, team.columns | 1, 1};
}

inline Tile line(const Team& team, int index) {
  const int start = team.room().lines + (index * team.columns);
  return {team.memory + start, team.columns, 1, 1, 1};
}

inline Tile load_first_tile(const Team& team, const Stack& from) {
  const Tile tile = first_tile(team);
  team.fetch(tile, from);
  team.await();
  return tile;
}

/// Calls `visit` with this thread's share of the elements.
template <class Visit>
void for_each_element(const Team& team, Tile a, const Visit& visit) {
  for (int row = team.rank; row < a.rows; row += Team::size) {
    for (int column = 0; column < a.columns; ++column) visit(a(row, column), row, column);
  }
}

/// From each thread's sum of its elements times zero.
inline void require_finite(const Team& team, Value zeros, Verdict& verdict) {
  verdict.fail_if(team.sum(zeros) != constant(0), Failure::not_finite);
}

inline void require_finite(const Team& team, Tile a, Verdict& verdict) {
  Value zeros{};
  for_each_element(team, a, [&](Value x, int, int) { zeros += x * constant(0); });
  require_finite(team, zeros, verdict);
}

inline void store_or_spoil(const Team& team, const Stack& to, Tile a, const Verdict& verdict) {
  if (any(verdict.has_failed())) {
    team.sync();
    for_each_element(team, a, [&](Value& x, int, int) { x = verdict.spoil(x); });
  }
  team.store(to, a, Part::whole);
}

}  // namespace viewbridge::linalg::VIEWBRIDGE_BUILD
