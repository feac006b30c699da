// Solvers that halve a matrix until it is small, and so leave most of the work to gemm. OpenBLAS's
// own triangular solver runs at a fraction of that routine's speed.
#pragma once

#include "linalg/cpu/lapack.hpp"
#include "linalg/engine.hpp"

namespace viewbridge::linalg::cpu {

/// Each function takes the first matrix of its stacks, and needs no lock.
class Blocked {
 public:
  explicit Blocked(Type type);

  /// From the left.
  void solve_triangular(const Matrices& a, Triangular how, const Matrices& b) const;
  /// Gives LAPACK's status.
  int factor_lu(const Matrices& a, int* pivots) const;
  void solve_lu(const Matrices& lu, const int* pivots, const Matrices& b) const;

 private:
  void subtract_product(const Matrices& a, Form form, const Matrices& b,
                        const Matrices& from) const;
  void exchange_rows(const Matrices& a, const int* pivots, Index first, Index end) const;

  Routine gemm_;
  Routine trsm_;
  Routine trsv_;
  Routine getrf_;
  Routine laswp_;
  Constant one_;
  Constant minus_one_;
};

}  // namespace viewbridge::linalg::cpu
