// Golub and Kahan's singular value decomposition, of a matrix that is not wide.
#pragma once

#ifndef __CUDACC_RTC__
#include "linalg/fused/householder.hpp"
#include "linalg/fused/qr_iteration.hpp"
#endif

namespace viewbridge::linalg::VIEWBRIDGE_BUILD {

/// The left reflectors stay in `a`. The right ones go to `v`, if it has rows.
inline void bidiagonalize(const Team& team, Tile a, Band band, Tile v, Tile left_taus,
                          Tile right_taus) {
  const int n = a.columns;
  for (int k = 0; k < n; ++k) {
    const Value left = clear_first_column(team, a.from(k, k));
    if (team.rank == 0) left_taus(k) = left;
    if (k + 2 >= n) continue;
    const Value right = clear_first_column(team, a.from(k, k + 1).transposed());
    if (team.rank == 0) right_taus(k + 1) = right;
    for (int i = k + 2 + team.rank; i < v.rows; i += Team::size) v(i, k + 1) = a(k, i);
  }
  for (int k = team.rank; k < n; k += Team::size) {
    band.diagonal(k) = a(k, k);
    band.beside(k) = k + 1 < n ? a(k, k + 1) : constant(0);
  }
  team.sync();
}

/// A shift cannot pass a zero on the diagonal. Demmel and Kahan's sweep without one moves it out.
inline Mask has_negligible_diagonal(const Team& team, Band band, const Block& block) {
  Value largest{};
  Value negated_least = constant(-1 / least_normal);
  for (int i = block.begin + team.rank; i <= block.end; i += Team::size) {
    const Mask is_inside = (block.top <= label(i)) & (label(i) <= block.bottom);
    const Value size = absolute(band.diagonal(i));
    largest = select(is_inside, larger(largest, larger(size, absolute(band.beside(i)))), largest);
    negated_least = select(is_inside, larger(negated_least, -size), negated_least);
  }
  return -team.largest(negated_least) <= team.largest(largest) * epsilon;
}

struct Direction {
  Value x;
  Value y;
};

/// What the first rotation turns, with the lesser singular value of the last corner as the shift.
inline Direction shifted_start(Band band, const Block& block) {
  const auto at = [&](Tile of, Label index) {
    return pick(of.data, index, block.begin, block.end);
  };
  const Value f = absolute(at(band.diagonal, block.bottom - label(1)));
  const Value g = at(band.beside, block.bottom - label(1));
  const Value h = absolute(at(band.diagonal, block.bottom));
  const Value twice_the_greater =
      square_root(((f + h) * (f + h)) + (g * g)) + square_root(((f - h) * (f - h)) + (g * g));
  const Value shift = (f + f) * (h / twice_the_greater);
  const Value top = at(band.diagonal, block.top);
  return {absolute(top) - shift, at(band.beside, block.top) * (top / (absolute(top) + shift))};
}

/// Any less, and the shift for a cluster would be lost in the rounding of the diagonal.
constexpr Real bidiagonal_tolerance = 2 * epsilon;

/// Chases a bulge down the block. Outside it there is none, and so nothing turns.
template <class Rotator>
inline void sweep_bidiagonal(const Team& team, Band band, const Block& block,
                             Rotator&& left_rotator, Rotator&& right_rotator) {
  const Mask is_unshifted = has_negligible_diagonal(team, band, block);
  const Direction start = shifted_start(band, block);
  Direction row{band.diagonal(block.begin), band.beside(block.begin)};
  Direction unmixed = row;  // as it was before the last rotation from the left
  Direction above{};
#pragma unroll Team::size == 1 ? 4 : 1
  for (int i = block.begin; i < block.end; ++i) {
    const Value next_diagonal = band.diagonal(i + 1);
    const Value next_beside = band.beside(i + 1);
    const Mask is_inside = (block.top <= label(i)) & (label(i) < block.bottom);
    const Mask follows_row = is_inside & is_unshifted;
    const Mask starts = is_inside & (block.top == label(i));
    const Rotation right(select(follows_row, unmixed.x, select(starts, start.x, above.x)),
                         select(follows_row, unmixed.y, select(starts, start.y, above.y)));
    const Value diagonal = right.first(row.x, row.y);
    const Value beside = select(follows_row, constant(0), right.second(row.x, row.y));
    const Value bulge = right.sine * next_diagonal;
    unmixed = {right.cosine * next_diagonal, next_beside};

    const Rotation left(diagonal, bulge);
    team.sync();
    if (team.rank == 0) {
      if (i > block.begin) band.beside(i - 1) = right.first(above.x, above.y);
      band.diagonal(i) = left.first(diagonal, bulge);
    }
    above = {left.first(beside, unmixed.x), left.sine * next_beside};
    row = {left.second(beside, unmixed.x), left.cosine * next_beside};
    right_rotator.rotate(i, right);
    left_rotator.rotate(i, left);
  }
  left_rotator.finish(block.end);
  right_rotator.finish(block.end);
  if (team.rank == 0) {
    band.diagonal(block.end) = row.x;
    band.beside(block.end - 1) = above.x;
  }
}

/// a -> u, the values, v
inline void svd(const Team& team, const Job& job, Verdict& verdict) {
  const int n = team.columns;
  const bool has_vectors = team.vectors != 0;
  const Tile a = load_first_tile(team, job.inputs[0]);
  const Tile u = a.corner(has_vectors ? a.rows : 0, team.vectors);
  const Tile v = second_tile(team).corner(has_vectors ? n : 0, n);
  const Scaling scaling = normalize(team, a, job.is_symmetric, verdict);
  const Band band{line(team, 0), line(team, 1)};
  bidiagonalize(team, a, band, v, line(team, 2), line(team, 3));
  if (has_vectors) {
    multiply_reflectors(team, u, line(team, 2), 0, n);
    multiply_reflectors(team, v, line(team, 3), 1, n - 1);
  }
  iterate(team, band, bidiagonal_tolerance, scaling.largest, verdict, 0, [&](const Block& block) {
    sweep_bidiagonal(team, band, block, ColumnRotator(team, u, block.begin),
                     ColumnRotator(team, v, block.begin));
    return true;
  });

  const Tile values = band.diagonal;
  for_each_element(team, v,
                   [&](Value& x, int, int k) { x = select(values(k) < constant(0), -x, x); });
  team.sync();
  for (int k = team.rank; k < n; k += Team::size) values(k) = -absolute(values(k));
  team.sync();
  sort_columns(team, values, u, v);
  for (int k = team.rank; k < n; k += Team::size)
    team.write(job.results[1], k, 0, verdict.spoil(-values(k) / scaling.factor));
  if (!has_vectors) return;
  store_or_spoil(team, job.results[0], u, verdict);
  store_or_spoil(team, job.results[2], v, verdict);
}

}  // namespace viewbridge::linalg::VIEWBRIDGE_BUILD
