// From a dozen columns on, eigh and svd take three kernels, since their parts want different teams.
//
// `reduce` makes each matrix a band. `iterate` gives each band one thread, and records its
// rotations. They are one long chain of arithmetic, so they are fast only with every matrix of the
// batch under way at once, and a multiprocessor has no room for that many sets of vectors. `finish`
// builds the vectors in registers, from the reflectors and that record.
//
// NVRTC compiles this text too.
#pragma once

#ifndef __CUDACC_RTC__
#include "linalg/fused/job.hpp"
#endif

namespace viewbridge::linalg {

enum class Stage : unsigned char { whole, reduce, iterate, finish };

/// The matrices that one warp iterates together. Their bands are interleaved.
constexpr int group_size = 32;

/// The rotations of a few neighbours are interleaved, to fill the least unit that memory moves.
constexpr int sector_bytes = 32;

/// A register's index must be a constant, so the loops over a row start and end at multiples of
/// this.
constexpr int chunk = 4;

constexpr int in_whole_chunks(int count) { return (count + chunk - 1) / chunk * chunk; }

/// The team of `reduce` is a square.
constexpr int side_of_team(int size) { return size == 4 ? 2 : 4; }

/// Of the tile that `reduce` reads through, so that the threads of a team use different banks.
constexpr int reducing_width(int columns, int team_size) {
  const int side = side_of_team(team_size);
  return (((columns + side - 1) / side) | 1) * side;
}

/// The device memory through which the stages pass their work on.
struct Handover {
  void* reflectors;    // by matrix and side
  void* bands;         // by group: the diagonal, the line beside it, and the Scaling
  void* rotations;     // by sector's worth of matrices, and side
  int* sweeps;         // by group: how many were recorded, and then the length of each
  int most_rotations;  // for each matrix and side
  Index first_matrix;  // of this part of the batch
};

/// In elements, for each matrix.
struct HandoverSizes {
  constexpr explicit HandoverSizes(Problem problem)
      : sides(problem.vectors == 0            ? 0
              : problem.kernel == Kernel::svd ? 2
                                              : 1),
        row(in_whole_chunks(problem.rows)),
        taus(reflector_start(in_whole_chunks(problem.columns), in_whole_chunks(problem.columns))),
        reflectors(sides == 0 ? 0 : taus + in_whole_chunks(problem.columns)),
        band((2 * problem.columns) + 2),
        most_sweeps(4 * problem.columns),
        finishing_room(reflectors + (7 * row)) {}

  /// The reflector of step k is kept from the start of the chunk that has k to the end of the row.
  constexpr int reflector_start(int chunk_start, int k) const {
    return (chunk_start * ((2 * row) - chunk_start + chunk) / 2) +
           ((k - chunk_start) * (row - chunk_start));
  }

  int sides;  // the sets of vectors: those on the left, and perhaps those on the right
  int row;
  int taus;  // where they start, after one side's reflectors
  int reflectors;
  int band;
  int most_sweeps;
  int finishing_room;  // in shared memory
};

}  // namespace viewbridge::linalg
