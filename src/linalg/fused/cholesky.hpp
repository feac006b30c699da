// Cholesky's factorization. Each kernel uses the lower triangle of what it is given.
#pragma once

#ifndef __CUDACC_RTC__
#include "linalg/fused/substitution.hpp"
#endif

namespace viewbridge::linalg::VIEWBRIDGE_BUILD {

/// a -> its factor
inline void cholesky(const Team& team, const Job& job, Verdict& verdict) {
  const int slots = slots_for(team.rows);
  const Tile factor = load_first_tile(team, job.inputs[0]);
  Rows a(team, factor);
  Mask is_indefinite{};
#pragma unroll
  for (int k = 0; k < team.rows; ++k) {
    const Value square = a.share(a.holder_of(k), [&](int slot) { return a(slot, k); });
    is_indefinite |= (square <= constant(0)) | is_nan(square);
    const Value root = square_root(square);
    const Value inverse =
        select(root > constant(1 / least_normal), constant(0), inverse_of_normal(root));
#pragma unroll
    for (int slot = a.first_slot_for(k); slot < slots; ++slot)
      a(slot, k) = a.position(slot) == k ? root : a(slot, k) * inverse;
#pragma unroll
    for (int column = k + 1; column < team.rows; ++column) {
      const Value mirrored = a.share(a.holder_of(column), [&](int slot) { return a(slot, k); });
#pragma unroll
      for (int slot = a.first_slot_for(column); slot < slots; ++slot)
        a(slot, column) -= a(slot, k) * mirrored;
    }
  }
  verdict.fail_if(is_indefinite, Failure::indefinite);
#pragma unroll
  for (int slot = 0; slot < slots; ++slot) {
#pragma unroll
    for (int column = (slot * Team::size) + 1; column < team.rows; ++column) {
      if (column > a.position(slot)) a(slot, column) = constant(0);
    }
  }
  a.put_back();
  store_or_spoil(team, job.results[0], factor, verdict);
}

/// The factor, b -> x
inline void cho_solve(const Team& team, const Job& job, Verdict& verdict) {
  const Stack& b = job.inputs[1];
  team.expect(b);
  const Tile factor = load_first_tile(team, job.inputs[0]);
  if (job.checks_finite) {
    require_finite(team, factor, verdict);
    require_finite_sides(team, b, verdict);
  }
  require_nonzero_diagonal(team, factor, verdict);
  Rows both(team, factor, [&](int slot, int column) {
    const int row = row_in(team, slot);
    return column <= row ? factor(row, column) : factor(column, row);
  });
  solve_each_side(
      team, both, b.columns, false, false,
      [&](int slot, Index side) { return team.read(b, row_in(team, slot), side); },
      [&](int slot, Index side, Value x) {
        team.write(job.results[0], row_in(team, slot), side, verdict.spoil(x));
      });
}

}  // namespace viewbridge::linalg::VIEWBRIDGE_BUILD
