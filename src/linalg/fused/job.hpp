// What a fused kernel is given. NVRTC compiles this text too.
#pragma once

#ifndef __CUDACC_RTC__
#include "linalg/numbers.hpp"
#endif

namespace viewbridge::linalg {

enum class Failure : unsigned char {
  singular,
  indefinite,
  indefinite_b,
  unconverged,
  not_finite,
  bad_pivot,
  not_dominant
};

/// Of the failures in a batch, the least key is that of the first matrix.
constexpr Index keys_per_matrix = 8;
constexpr Index no_failure = 0x7fffffffffffffff;

enum class Kernel : unsigned char {
  solve_one,
  solve,
  inv,
  det,
  lu_factor,
  lu_solve,
  cholesky,
  cho_solve,
  qr,
  eigh,
  svd,
  tridiagonal
};

constexpr int longest_fused_side = 32;

/// What a GPU kernel is compiled for, besides its type.
struct Problem {
  Kernel kernel;
  int rows;
  int columns;
  int vectors;  // the columns of Q, U or the eigenvectors, which may be none
};

/// Each kernel says what its stacks are. They may have any steps.
struct Job {
  Stack inputs[4];
  Stack results[3];
  bool checks_finite;
  bool is_transposed;
  bool is_symmetric;
};

/// The fast memory for one matrix, in elements: a tile, perhaps a second one, and some lines.
struct Room {
  constexpr Room(Problem problem, bool has_registers) {
    const Kernel kernel = problem.kernel;
    const int columns = problem.columns;
    const bool has_origins = !has_registers && kernel <= Kernel::lu_factor;
    const int needed = has_origins || kernel == Kernel::solve_one || kernel == Kernel::eigh
                           ? columns + 1
                           : columns;
    // An odd step spreads a column over the banks of shared memory, and over the sets of a cache.
    width = (needed > problem.vectors ? needed : problem.vectors) | 1;
    second = problem.rows * width;
    const bool has_second =
        kernel == Kernel::svd ? problem.vectors != 0 : kernel == Kernel::inv && !has_registers;
    lines = second + (has_second ? columns * (columns | 1) : 0);
    const int line_count = kernel == Kernel::svd    ? 4
                           : kernel == Kernel::eigh ? 3
                           : kernel == Kernel::qr   ? 1
                                                    : 0;
    total = lines + (line_count * columns);
  }

  int width = 0;
  int second = 0;
  int lines = 0;
  int total = 0;
};

}  // namespace viewbridge::linalg
