// The symmetric eigenproblem: reduction to a tridiagonal matrix, and the implicit QR iteration.
#pragma once

#ifndef __CUDACC_RTC__
#include "linalg/fused/householder.hpp"
#include "linalg/fused/qr_iteration.hpp"
#endif

namespace viewbridge::linalg::VIEWBRIDGE_BUILD {

/// The reflector of column k stays there, and has its tau at k + 1.
inline void tridiagonalize(const Team& team, Tile a, Band band, Tile taus) {
  const int n = a.rows;
  for (int k = 0; k + 2 < n; ++k) {
    const Tile below = a.from(k + 1, k);
    const Value tau = clear_first_column(team, below);
    reflect(team, below, tau, a.from(k + 1, k + 1).transposed());
    if (team.rank == 0) taus(k + 1) = tau;
  }
  for (int k = team.rank; k < n; k += Team::size) {
    band.diagonal(k) = a(k, k);
    band.beside(k) = k + 1 < n ? a(k + 1, k) : constant(0);
  }
  team.sync();
}

/// The eigenvalue of a symmetric 2 x 2 matrix that is nearer to its last element.
inline Value nearer_eigenvalue(Value first, Value beside, Value last) {
  const Value gap = (first - last) * Real{0.5};
  const Value square = beside * beside;
  // What is beside the diagonal has a normal square, or the block would have ended there.
  const Value sum = multiply_add(gap, gap, square);
  const Value divisor = multiply_add(with_sign_of(sum, gap), inverse_root_of_normal(sum), gap);
  return multiply_add(-square, inverse_of_normal(divisor), last);
}

inline Value wilkinson_shift(Band band, const Block& block) {
  const auto at = [&](Tile of, int up) {
    return pick(of.data, block.bottom - label(up), block.begin, block.end);
  };
  return nearer_eigenvalue(at(band.diagonal, 1), at(band.beside, 1), at(band.diagonal, 0));
}

constexpr Real tridiagonal_tolerance = epsilon / 2;

/// Chases a bulge down the block. Outside it there is none, and so nothing turns.
template <class Rotator>
inline void sweep_tridiagonal(const Team& team, Band band, const Block& block, Value shift,
                              Rotator&& rotator) {
  Value diagonal = band.diagonal(block.begin);
  Value beside = band.beside(block.begin);
  Value above{};
  Value bulge{};
#pragma unroll Team::size == 1 ? 4 : 1
  for (int i = block.begin; i < block.end; ++i) {
    const Value next_diagonal = band.diagonal(i + 1);
    const Value next_beside = band.beside(i + 1);
    const Mask starts = block.top == label(i);
    const Rotation rotation(select(starts, diagonal - shift, above), select(starts, beside, bulge));
    const Value mixed = rotation.first(beside + beside, next_diagonal - diagonal);
    team.sync();
    if (team.rank == 0) {
      if (i > block.begin) band.beside(i - 1) = rotation.first(above, bulge);
      band.diagonal(i) = multiply_add(rotation.sine, mixed, diagonal);
    }
    diagonal = multiply_add(-rotation.sine, mixed, next_diagonal);
    above = multiply_add(rotation.cosine, mixed, -beside);
    bulge = rotation.sine * next_beside;
    beside = rotation.cosine * next_beside;
    rotator.rotate(i, rotation);
  }
  rotator.finish(block.end);
  if (team.rank == 0) {
    band.diagonal(block.end) = diagonal;
    band.beside(block.end - 1) = above;
  }
}

/// a, by its lower triangle -> the values, the vectors
inline void eigh(const Team& team, const Job& job, Verdict& verdict) {
  const int n = team.rows;
  // One column to the right of the vectors, so that each reflector is where its product needs it.
  const Tile vectors = first_tile(team).corner(team.vectors, n);
  const Tile a = first_tile(team).from(0, 1).corner(n, n);
  team.fetch(a, job.inputs[0]);
  team.await();
  const Scaling scaling = normalize(team, a, true, verdict);
  const Band band{line(team, 0), line(team, 1)};
  tridiagonalize(team, a, band, line(team, 2));
  if (team.vectors != 0) multiply_reflectors(team, vectors, line(team, 2), 1, n - 1);

  iterate(team, band, tridiagonal_tolerance, scaling.largest, verdict, 0, [&](const Block& block) {
    sweep_tridiagonal(team, band, block, wilkinson_shift(band, block),
                      ColumnRotator(team, vectors, block.begin));
    return true;
  });
  sort_columns(team, band.diagonal, vectors, vectors.corner(0, 0));
  for (int k = team.rank; k < n; k += Team::size)
    team.write(job.results[0], k, 0, verdict.spoil(band.diagonal(k) / scaling.factor));
  if (team.vectors != 0) store_or_spoil(team, job.results[1], vectors, verdict);
}

}  // namespace viewbridge::linalg::VIEWBRIDGE_BUILD
