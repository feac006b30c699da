// Householder's reflectors, with LAPACK's signs, and the QR factorization.
#pragma once

#ifndef __CUDACC_RTC__
#include "linalg/fused/steps.hpp"
#endif

namespace viewbridge::linalg::VIEWBRIDGE_BUILD {

/// Makes the reflector that clears the first column of `x` below its head, and gives its tau. The
/// head gets what remains of the column, and the rest gets the vector, whose own head is 1.
inline Value make_reflector(const Team& team, Tile x) {
  const Value head = x(0);
  Value largest{};
  for (int i = 1 + team.rank; i < x.rows; i += Team::size)
    largest = larger(largest, absolute(x(i)));
  largest = team.largest(largest);
  const Value power = power_below(larger(largest, absolute(head)));
  const Value scale = inverse_of_power(power);
  Value squares{};
  for (int i = 1 + team.rank; i < x.rows; i += Team::size)
    squares += (x(i) * scale) * (x(i) * scale);
  squares = team.sum(squares);

  const Mask is_clear = largest + squares == constant(0);
  const Value alpha = head * scale;
  const Value beta = -with_sign_of(square_root((alpha * alpha) + squares), alpha);
  const Value factor = select(is_clear, constant(0), inverse_of_normal(alpha - beta));
  team.sync();
  for (int i = 1 + team.rank; i < x.rows; i += Team::size) x(i) = (x(i) * scale) * factor;
  if (team.rank == 0) x(0) = select(is_clear, head, beta * power);
  team.sync();
  return select(is_clear, constant(0), (beta - alpha) / beta);
}

/// Multiplies `a` from the left by the reflector in the first column of `vector`.
inline void reflect(const Team& team, Tile vector, Value tau, Tile a) {
  for (int column = team.rank; column < a.columns; column += Team::size) {
    Value weight = a(0, column);
    for (int i = 1; i < a.rows; ++i) weight += vector(i) * a(i, column);
    weight *= tau;
    a(0, column) -= weight;
    for (int i = 1; i < a.rows; ++i) a(i, column) -= vector(i) * weight;
  }
  team.sync();
}

/// Clears the first column of `a` below its head, and gives the reflector's tau.
inline Value clear_first_column(const Team& team, Tile a) {
  if (a.rows == 1) return constant(0);
  const Value tau = make_reflector(team, a);
  reflect(team, a, tau, a.from(0, 1));
  return tau;
}

/// Replaces the reflectors in columns `first` to `end` of `q` by their product.
inline void multiply_reflectors(const Team& team, Tile q, Tile taus, int first, int end) {
  team.sync();
  for_each_element(team, q, [&](Value& x, int row, int column) {
    if (column < first || column >= end || row <= column) x = constant(row == column ? 1 : 0);
  });
  team.sync();
  for (int k = (end < q.rows ? end : q.rows - 1) - 1; k >= first; --k) {
    const Tile rest = q.from(k, k);
    const Value tau = taus(k);
    reflect(team, rest, tau, rest.from(0, 1));
    for (int i = team.rank; i < rest.rows; i += Team::size)
      rest(i) = constant(i == 0 ? 1 : 0) - (tau * rest(i));
    team.sync();
  }
}

/// a -> q, r
inline void qr(const Team& team, const Job& job) {
  const Tile a = load_first_tile(team, job.inputs[0]);
  const Tile taus = line(team, 0);
  const int steps = a.rows < a.columns ? a.rows : a.columns;
  for (int k = 0; k < steps; ++k) {
    const Value tau = clear_first_column(team, a.from(k, k));
    if (team.rank == 0) taus(k) = tau;
  }
  const int inner = team.vectors != 0 ? team.vectors : steps;
  team.store(job.results[1], a.corner(inner, a.columns), Part::upper_triangle);
  if (team.vectors == 0) return;
  const Tile q = a.corner(a.rows, inner);
  multiply_reflectors(team, q, taus, 0, steps);
  team.store(job.results[0], q, Part::whole);
}

}  // namespace viewbridge::linalg::VIEWBRIDGE_BUILD
