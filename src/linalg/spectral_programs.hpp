// The programs around singular values and eigenvalues.
#pragma once

#ifndef __CUDACC_RTC__
#include "linalg/numbers.hpp"
#endif

namespace viewbridge::linalg {

/// Which singular values count.
struct Cutoff {
  template <class T>
  bool keeps(Index matrix, Index position) const {
    const double ratio = ratios.data != nullptr ? ratios.at<double>(matrix, 0) : common_ratio;
    return values.at<RealOf<T>>(matrix, position) > ratio * values.at<RealOf<T>>(matrix, 0) &&
           values.at<RealOf<T>>(matrix, position) > 0;
  }

  Stack values;
  Stack ratios;
  double common_ratio;
};

/// Divides each row by its singular value, or zeroes it.
struct DivideRows {
  static constexpr const char* name = "DivideRows";

  template <class T>
  void apply(Index matrix, Index row, Index column) const {
    T& element = a.at<T>(matrix, row, column);
    const double value = cutoff.values.at<RealOf<T>>(matrix, row);
    element = cutoff.keeps<T>(matrix, row)
                  ? number<T>(real_of(element) / value, imag_of(element) / value)
                  : number<T>(0);
  }

  Stack a;
  Cutoff cutoff;
};

struct CountRank {
  static constexpr const char* name = "CountRank";

  template <class T>
  void apply(Index matrix, Index /*row*/, Index /*column*/) const {
    int rank = 0;
    for (Index row = 0; row < cutoff.values.rows; ++row)
      rank += cutoff.keeps<T>(matrix, row) ? 1 : 0;
    ranks.at<int>(matrix, 0) = rank;
  }

  Stack ranks;
  Cutoff cutoff;
};

/// Marks each matrix whose product with V is not U times the singular values.
struct RequireSingularPairs {
  static constexpr const char* name = "RequireSingularPairs";

  template <class T>
  void apply(Index matrix, Index row, Index column) const {
    T gap = product.at<T>(matrix, row, column);
    if (column < values.rows)
      gap = gap - (u.at<T>(matrix, row, column) * number<T>(values.at<RealOf<T>>(matrix, column)));
    if (!(taxicab(gap) <= tolerance * values.at<RealOf<T>>(matrix, 0))) status[matrix] = 1;
  }

  Stack product;
  Stack u;
  Stack values;
  double tolerance;
  int* status;
};

/// The squared distance between two columns.
struct SquaredDistance {
  static constexpr const char* name = "SquaredDistance";

  template <class T>
  void apply(Index matrix, Index /*row*/, Index column) const {
    double sum = 0;
    for (Index row = 0; row < a.rows; ++row) {
      const T gap = a.at<T>(matrix, row, column) - b.at<T>(matrix, row, column);
      sum += (static_cast<double>(real_of(gap)) * real_of(gap)) +
             (static_cast<double>(imag_of(gap)) * imag_of(gap));
    }
    sums.at<RealOf<T>>(matrix, column) = number<RealOf<T>>(sum);
  }

  Stack sums;
  Stack a;
  Stack b;
};

/// A real matrix's eigenvalues come as a column of real parts and one of imaginary parts.
struct JoinValues {
  static constexpr const char* name = "JoinValues";

  template <class T>
  void apply(Index matrix, Index row, Index /*column*/) const {
    using R = RealOf<T>;
    to.at<Complex<R>>(matrix, row) = {parts.at<R>(matrix, row, 0), parts.at<R>(matrix, row, 1)};
  }

  Stack to;
  Stack parts;
};

/// The eigenvectors of a conjugate pair share two columns: the real part, then the imaginary one.
struct JoinVectors {
  static constexpr const char* name = "JoinVectors";

  template <class T>
  void apply(Index matrix, Index row, Index column) const {
    using R = RealOf<T>;
    const R imag = value_parts.at<R>(matrix, column, 1);
    Complex<R> element{packed.at<R>(matrix, row, column), 0};
    if (imag > 0 && column + 1 < to.columns) element.imag = packed.at<R>(matrix, row, column + 1);
    if (imag < 0 && column > 0) element = {packed.at<R>(matrix, row, column - 1), -element.real};
    to.at<Complex<R>>(matrix, row, column) = element;
  }

  Stack to;
  Stack packed;
  Stack value_parts;
};

}  // namespace viewbridge::linalg
