// Gaussian elimination with partial pivoting, and the kernels that rest on it.
#pragma once

#ifndef __CUDACC_RTC__
#include "linalg/fused/substitution.hpp"
#endif

namespace viewbridge::linalg::VIEWBRIDGE_BUILD {

/// Tells `note` of each step, the row that it exchanged, and its pivot. After a pivot of zero the
/// rest is NaN. A right-hand side may travel in one more column, and then L is not kept.
template <bool has_side = false, class Note>
void eliminate(const Team& team, PivotedRows& a, Verdict& verdict, const Note& note) {
  const int slots = slots_for(team.rows);
  Mask is_singular{};
#pragma unroll
  for (int k = 0; k < team.rows; ++k) {
    const Label other = a.bring_up_largest(k, has_side ? k : 0);
    const auto holder = a.holder_of(k);
    const Value pivot = a.share(holder, [&](int slot) { return a(slot, k); });
    note(k, other, pivot);
    is_singular |= pivot == constant(0);
    if (k + 1 == team.rows) break;

    // A true division, so that equal rows cancel exactly. Equal columns need a rounded product.
    const Divisor divisor{pivot};
    Value multipliers[Team::most_slots];
#pragma unroll
    for (int slot = a.first_slot_for(k + 1); slot < slots; ++slot) {
      const Value quotient = divisor.divide(a(slot, k));
      const bool is_below = a.position(slot) > k;
      multipliers[slot] = is_below ? quotient : constant(0);
      if (!has_side && is_below) a(slot, k) = quotient;
    }
#pragma unroll
    for (int column = k + 1; column < team.rows + (has_side ? 1 : 0); ++column) {
      const Value above = a.share(holder, [&](int slot) { return a(slot, column); });
#pragma unroll
      for (int slot = a.first_slot_for(k + 1); slot < slots; ++slot)
        a(slot, column) -= rounded_product(multipliers[slot], above);
    }
  }
  verdict.fail_if(is_singular, Failure::singular);
}

/// a, one column of b -> x
inline void solve_one(const Team& team, const Job& job, Verdict& verdict) {
  const int n = team.rows;
  const Tile tile = first_tile(team);
  team.fetch(tile, job.inputs[0]);
  const Tile side = tile.from(0, n).corner(n, 1);
  team.fetch(side, job.inputs[1]);
  team.await();
  PivotedRows a(team, tile.corner(n, n + 1));
  eliminate<true>(team, a, verdict, [](int, Label, Value) {});
  Value x[Team::most_slots];
#pragma unroll
  for (int slot = 0; slot < slots_for(n); ++slot) x[slot] = a(slot, n);
  substitute_back(team, a, false, x, [&](int slot, Value found) {
    team.write(job.results[0], row_in(team, slot), 0, verdict.spoil(found));
  });
}

/// a, b -> x
inline void solve(const Team& team, const Job& job, Verdict& verdict) {
  const Stack& b = job.inputs[1];
  team.expect(b);
  PivotedRows a(team, load_first_tile(team, job.inputs[0]));
  eliminate(team, a, verdict, [](int, Label, Value) {});
  solve_each_side(
      team, a, b.columns, true, false,
      [&](int slot, Index side) { return team.gather(b, a.origin(slot), side); },
      [&](int slot, Index side, Value x) {
        team.write(job.results[0], row_in(team, slot), side, verdict.spoil(x));
      });
}

/// Solves with L or U, for the right-hand sides that are the rows of some slots of `x`.
template <bool is_lower>
void substitute_columns(const Team& team, Tile lu, Rows& x, int first) {
  constexpr int together = Rows::slots_together;
  const int n = team.rows;
  const int slots = slots_for(n);
  const auto slot_at = [&](int i) { return first + i < slots ? first + i : first; };
#pragma unroll
  for (int done = 0; done < n; ++done) {
    const int row = is_lower ? done : n - 1 - done;
    Value sums[together];
#pragma unroll
    for (int i = 0; i < together; ++i) sums[i] = x(slot_at(i), row);
#pragma unroll
    for (int step = 0; step < done; ++step) {
      const int known = is_lower ? step : n - 1 - step;
#pragma unroll
      for (int i = 0; i < together; ++i) sums[i] -= lu(row, known) * x(slot_at(i), known);
    }
    const Divisor pivot{lu(row, row)};
#pragma unroll
    for (int i = 0; i < together; ++i) {
      if (first + i < slots) x(first + i, row) = is_lower ? sums[i] : pivot.divide(sums[i]);
    }
  }
}

/// a -> its inverse. Gauss and Jordan's method is cheaper, but leaves a larger residual.
inline void inv(const Team& team, const Job& job, Verdict& verdict) {
  const Tile lu = load_first_tile(team, job.inputs[0]);
  PivotedRows a(team, lu);
  eliminate(team, a, verdict, [](int, Label, Value) {});
  a.put_back();

  // Each slot solves for one column of the identity.
  const Tile columns = Rows::are_in_registers ? lu : second_tile(team);
  Rows x(team, columns, [&](int slot, int row) {
    return select(a.has_moved(slot, row), constant(1), constant(0));
  });
  for (int first = 0; first < slots_for(team.rows); first += Rows::slots_together) {
    substitute_columns<true>(team, lu, x, first);
    substitute_columns<false>(team, lu, x, first);
  }
  x.put_back();
  store_or_spoil(team, job.results[0], columns.transposed(), verdict);
}

/// A product whose exponent is kept apart, so that it never overflows on the way.
struct LongProduct {
  void multiply(Value factor) {
    constexpr Real lift = 0x1p60F;
    const Mask is_tiny = absolute(factor) < constant(least_normal);
    factor = select(is_tiny, factor * lift, factor);
    const Value power = power_below(factor);
    fraction *= factor * inverse_of_power(power);
    exponent += exponent_in(power) - select(is_tiny, label(60), label(0));
  }

  Value fraction = constant(1);
  Label exponent = label(0);
};

/// a -> its determinant, or with a second result the sign and the logarithm
inline void det(const Team& team, const Job& job) {
  PivotedRows a(team, load_first_tile(team, job.inputs[0]));
  LongProduct product;
  Verdict singular;
  eliminate(team, a, singular, [&](int k, Label other, Value pivot) {
    product.multiply(select(other == label(k), pivot, -pivot));
  });
  if (team.rank != 0) return;
  product.fraction = select(singular.has_failed(), constant(0), product.fraction);
  if (job.results[1].data == nullptr) {
    const Value value = scaled_by_power(product.fraction, product.exponent);
    team.write(job.results[0], 0, 0, select(value == constant(0), constant(0), value));  // never -0
    return;
  }
  LongProduct reduced{constant(1), product.exponent};
  reduced.multiply(product.fraction);
  const Value size = absolute(reduced.fraction);
  const Value sign = select(size > constant(0), with_sign_of(constant(1), reduced.fraction), size);
  constexpr Real log_of_two = static_cast<Real>(0.693147180559945309);
  team.write(job.results[0], 0, 0, sign);
  team.write(job.results[1], 0, 0, logarithm(size) + (value_of(reduced.exponent) * log_of_two));
}

/// a -> the factors, the pivots
inline void lu_factor(const Team& team, const Job& job, Verdict& verdict) {
  const Tile lu = load_first_tile(team, job.inputs[0]);
  if (job.checks_finite) require_finite(team, lu, verdict);
  PivotedRows a(team, lu);
  Label pivots[Team::most_slots];
  eliminate(team, a, verdict,
            [&](int k, Label other, Value) { keep_in_slot(team, pivots, k, other); });
  a.put_back();
  store_or_spoil(team, job.results[0], lu, verdict);
#pragma unroll
  for (int slot = 0; slot < slots_for(team.rows); ++slot) {
    const int row = row_in(team, slot);
    if (row < team.rows)
      team.write_label(job.results[1], row, select(verdict.has_failed(), label(-1), pivots[slot]));
  }
}

/// The factors, b, the pivots -> x. For a transposed system the factors come transposed.
inline void lu_solve(const Team& team, const Job& job, Verdict& verdict) {
  const Stack& b = job.inputs[1];
  const Stack& x = job.results[0];
  team.expect(b);
  const Tile lu = load_first_tile(team, job.inputs[0]);
  if (job.checks_finite) {
    require_finite(team, lu, verdict);
    require_finite_sides(team, b, verdict);
  }

  Label origins[Team::most_slots];
#pragma unroll
  for (int slot = 0; slot < slots_for(team.rows); ++slot) origins[slot] = label(row_in(team, slot));
  for (int k = team.rows - 1; k >= 0; --k) {
    const Label given = team.read_label(job.inputs[2], k);
    const Mask is_bad = (given < label(0)) | (given >= label(team.rows));
    verdict.fail_if(is_bad, Failure::bad_pivot);
    const Label other = select(is_bad, label(k), given);
#pragma unroll
    for (int slot = 0; slot < slots_for(team.rows); ++slot) {
      Label& origin = origins[slot];
      origin = select(origin == label(k), other, select(origin == other, label(k), origin));
    }
  }
  require_nonzero_diagonal(team, lu, verdict);

  Rows a(team, lu);
  const bool flips = job.is_transposed;
  solve_each_side(
      team, a, b.columns, !flips, flips,
      [&](int slot, Index side) {
        return team.gather(b, flips ? label(row_in(team, slot)) : origins[slot], side);
      },
      [&](int slot, Index side, Value found) {
        team.scatter(x, flips ? origins[slot] : label(row_in(team, slot)), side,
                     verdict.spoil(found));
      });
}

}  // namespace viewbridge::linalg::VIEWBRIDGE_BUILD
