// Triangular systems, with the rows of the factors shared out among the team.
#pragma once

#ifndef __CUDACC_RTC__
#include "linalg/cpu/vector_rows.hpp"
#include "linalg/fused/steps.hpp"
#endif

namespace viewbridge::linalg::VIEWBRIDGE_BUILD {

/// Solves with the lower or the upper triangle of `a`. `x` has an element for each slot, which
/// an upper triangle spoils. `keep` gets each row's solution.
template <bool is_lower, class Factors, class Keep>
void substitute(const Team& team, Factors& a, bool has_unit_diagonal, Value* x, const Keep& keep) {
#pragma unroll
  for (int step = 0; step < team.rows; ++step) {
    const int k = is_lower ? step : team.rows - 1 - step;
    const auto holder = a.holder_of(k);
    Value known = a.share(holder, [&](int slot) { return x[slot]; });
    if (!has_unit_diagonal)
      known = Divisor{a.share(holder, [&](int slot) { return a(slot, k); })}.divide(known);
    keep(k, known);
    if (step + 1 == team.rows) break;
    const int end = is_lower ? slots_for(team.rows) : a.last_slot_for(k - 1) + 1;
#pragma unroll
    for (int slot = is_lower ? a.first_slot_for(k + 1) : 0; slot < end; ++slot) {
      if (!is_lower || a.position(slot) > k) x[slot] -= a(slot, k) * known;
    }
  }
}

/// `write` gets the solution for each slot, as the rows were first dealt out.
template <class Factors, class Write>
void substitute_back(const Team& team, Factors& a, bool has_unit_diagonal, Value* x,
                     const Write& write) {
  Value solution[Team::most_slots];
  substitute<false>(team, a, has_unit_diagonal, x,
                    [&](int row, Value known) { keep_in_slot(team, solution, row, known); });
#pragma unroll
  for (int slot = 0; slot < slots_for(team.rows); ++slot) {
    if (row_in(team, slot) < team.rows) write(slot, solution[slot]);
  }
}

inline void require_finite_sides(const Team& team, const Stack& b, Verdict& verdict) {
  Value zeros{};
  for (Index side = 0; side < b.columns; ++side) {
    for (int row = team.rank; row < team.rows; row += Team::size)
      zeros += team.read(b, row, side) * constant(0);
  }
  require_finite(team, zeros, verdict);
}

inline void require_nonzero_diagonal(const Team& team, Tile a, Verdict& verdict) {
  Value zeros{};
  for (int k = team.rank; k < a.rows; k += Team::size)
    zeros = select(a(k, k) == constant(0), constant(1), zeros);
  verdict.fail_if(team.sum(zeros) != constant(0), Failure::singular);
}

/// For each right-hand side: `read` gives the element for a slot, and `write` takes the solution.
template <class Factors, class Read, class Write>
void solve_each_side(const Team& team, Factors& a, Index sides, bool is_lower_unit,
                     bool is_upper_unit, const Read& read, const Write& write) {
  for (Index side = 0; side < sides; ++side) {
    Value x[Team::most_slots];
#pragma unroll
    for (int slot = 0; slot < slots_for(team.rows); ++slot)
      x[slot] = row_in(team, slot) < team.rows ? read(slot, side) : constant(0);
    // Factors with pivots have a unit diagonal below, so their `x` needs no change.
    substitute<true>(team, a, is_lower_unit, x, [&](int row, Value known) {
      if (!is_lower_unit) keep_in_slot(team, x, row, known);
    });
    substitute_back(team, a, is_upper_unit, x,
                    [&](int slot, Value found) { write(slot, side, found); });
  }
}

}  // namespace viewbridge::linalg::VIEWBRIDGE_BUILD
