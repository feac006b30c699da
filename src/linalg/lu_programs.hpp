// The programs around an LU factorization. Pivots count from 1, as LAPACK's do.
#pragma once

#ifndef __CUDACC_RTC__
#include "linalg/numbers.hpp"
#endif

namespace viewbridge::linalg {

template <class T>
void swap_values(T& a, T& b) {
  const T first = a;
  a = b;
  b = first;
}

/// Up to this order, a call of the vendor's routine costs more than the arithmetic.
constexpr Index small_order = 8;

/// One matrix for each point of the grid.
struct SmallFactor {
  static constexpr const char* name = "SmallFactor";

  template <class T>
  void apply(Index matrix, Index /*row*/, Index /*column*/) const {
    const int n = static_cast<int>(lu.rows);
    T* a = &lu.at<T>(matrix, 0);
    for (int k = 0; k < n; ++k) {
      T* column = a + (Index{k} * n);
      int pivot = k;
      for (int i = k + 1; i < n; ++i) {
        if (taxicab(column[i]) > taxicab(column[pivot])) pivot = i;
      }
      pivots.at<int>(matrix, k) = pivot + 1;
      if (is_zero(column[pivot])) {
        status[matrix] = k + 1;
        continue;
      }
      for (int j = 0; j < n; ++j) swap_values(a[(j * n) + k], a[(j * n) + pivot]);
      for (int i = k + 1; i < n; ++i) column[i] = column[i] / column[k];
      for (int j = k + 1; j < n; ++j) {
        const T factor = a[(j * n) + k];
        for (int i = k + 1; i < n; ++i) a[(j * n) + i] = a[(j * n) + i] - (column[i] * factor);
      }
    }
  }

  Stack lu;
  Stack pivots;
  int* status;
};

/// One right-hand side for each point of the grid.
struct SmallSolve {
  static constexpr const char* name = "SmallSolve";

  template <class T>
  void apply(Index matrix, Index /*row*/, Index column) const {
    T* x = &b.at<T>(matrix, 0, column);
    for (Index k = 0; k < lu.rows; ++k) swap_values(x[k], x[pivots.at<int>(matrix, k) - 1]);
    for (Index k = 0; k < lu.rows; ++k) {
      const T known = x[k];
      for (Index i = k + 1; i < lu.rows; ++i) x[i] = x[i] - (lu.at<T>(matrix, i, k) * known);
    }
    for (Index k = lu.rows - 1; k >= 0; --k) {
      const T known = x[k] = x[k] / lu.at<T>(matrix, k, k);
      for (Index i = 0; i < k; ++i) x[i] = x[i] - (lu.at<T>(matrix, i, k) * known);
    }
  }

  Stack lu;
  Stack pivots;
  Stack b;
};

/// Finds the row that the exchanges bring to each place.
struct TraceRows {
  static constexpr const char* name = "TraceRows";

  template <class T>
  void apply(Index matrix, Index row, Index /*column*/) const {
    const int* exchanges = &pivots.at<int>(matrix, 0);
    int origin = static_cast<int>(row);
    for (int k = static_cast<int>(pivots.rows) - 1; k >= 0; --k) {
      const int other = exchanges[k] - 1;
      origin = origin == k ? other : origin == other ? k : origin;
    }
    origins.at<int>(matrix, row) = origin;
  }

  Stack origins;
  Stack pivots;
};

struct GatherRows {
  static constexpr const char* name = "GatherRows";

  template <class T>
  void apply(Index matrix, Index row, Index column) const {
    // A factorization of NaN promises nothing about its pivots.
    const Index origin = origins.at<int>(matrix, row);
    to.at<T>(matrix, row, column) =
        from.at<T>(matrix, origin >= 0 && origin < to.rows ? origin : row, column);
  }

  Stack to;
  Stack from;
  Stack origins;
};

/// From the numbers that a caller gave, which count from 0. A wrong one would reach out of bounds.
struct ReadPivots {
  static constexpr const char* name = "ReadPivots";

  template <class T>
  void apply(Index matrix, Index row, Index /*column*/) const {
    const double pivot = given.at<double>(matrix, row);
    const bool is_valid = pivot >= 0 && pivot < static_cast<double>(given.rows);
    if (!is_valid) status[matrix] = 1;
    pivots.at<int>(matrix, row) = (is_valid ? static_cast<int>(pivot) : static_cast<int>(row)) + 1;
  }

  Stack pivots;
  Stack given;
  int* status;
};

struct CountPivotsFromZero {
  static constexpr const char* name = "CountPivotsFromZero";

  template <class T>
  void apply(Index matrix, Index row, Index /*column*/) const {
    --pivots.at<int>(matrix, row);
  }

  Stack pivots;
};

/// The diagonal, negated where rows were exchanged. Its product is the determinant.
struct SignedDiagonal {
  static constexpr const char* name = "SignedDiagonal";

  template <class T>
  void apply(Index matrix, Index row, Index /*column*/) const {
    const T value = lu.at<T>(matrix, row, row);
    to.at<T>(matrix, row) = pivots.at<int>(matrix, row) == row + 1 ? value : number<T>(0) - value;
  }

  Stack to;
  Stack lu;
  Stack pivots;
};

/// Keeps the exponent apart, so that no partial product overflows.
struct Product {
  static constexpr const char* name = "Product";

  template <class T>
  void apply(Index matrix, Index /*row*/, Index /*column*/) const {
    Complex<double> product{1, 0};
    int exponent = 0;
    for (Index row = 0; row < factors.rows; ++row) {
      const T value = factors.at<T>(matrix, row);
      Complex<double> factor{real_of(value), imag_of(value)};
      normalize(factor, exponent);
      product = sizeof(T) == sizeof(RealOf<T>) ? Complex<double>{product.real * factor.real, 0}
                                               : product * factor;
      normalize(product, exponent);
    }
    if (logarithm.data == nullptr) {
      product = times_power_of_two(product, exponent);
      result.at<T>(matrix, 0) = number<T>(product.real + 0, product.imag + 0);  // never -0
      return;
    }
    const double size = hypot(product.real, product.imag);
    const bool is_real = product.imag == 0 && size > 0;  // it may be infinite
    result.at<T>(matrix, 0) = size == 0 ? number<T>(0)
                              : is_real ? number<T>(product.real > 0 ? 1 : -1)
                                        : number<T>(product.real / size, product.imag / size);
    logarithm.at<RealOf<T>>(matrix, 0) = number<RealOf<T>>(log(size) + (exponent * log(2.0)));
  }

  static void normalize(Complex<double>& value, int& exponent) {
    const double size = taxicab(value);
    if ((size > 1e-100 && size < 1e100) || !is_finite(value)) return;
    const int shift = exponent_of(value);
    value = times_power_of_two(value, -shift);
    exponent += shift;
  }

  Stack result;
  Stack logarithm;  // with data, `result` gets the sign alone
  Stack factors;
};

}  // namespace viewbridge::linalg
