// The steps between the vendors' routines, written once for the CPU and the GPU.
//
// A program's `apply` runs for each matrix, row and column of a grid, in any order and at once.
// NVRTC compiles this text too, after numbers.hpp.
#pragma once

#ifndef __CUDACC_RTC__
#include "linalg/numbers.hpp"
#endif

namespace viewbridge::linalg {

inline void raise_to(int& shared, int value) {
  if (value <= shared) return;
#ifdef __CUDACC_RTC__
  atomicMax(&shared, value);
#else
  shared = value;
#endif
}

/// Reads an array of any type and strides.
struct Convert {
  static constexpr const char* name = "Convert";
  enum Kind : int { integer = 0, natural = 1, real = 2, complex = 5 };  // as vb_kind

  template <class T>
  void apply(Index matrix, Index row, Index column) const {
    Index offset = (row * strides[batch_rank]) + (column * strides[batch_rank + 1]);
    Index rest = matrix;
    for (int axis = batch_rank - 1; axis >= 0; --axis) {
      offset += rest % extents[axis] * strides[axis];
      rest /= extents[axis];
    }
    const T value = kind == complex ? number<T>(read(2 * offset), read((2 * offset) + 1))
                                    : number<T>(read(offset));
    to.at<T>(matrix, row, column) = conjugates != 0 ? conjugate(value) : value;
  }

  template <class Signed, class Unsigned>
  double read_integer(Index offset) const {
    return kind == integer ? static_cast<double>(static_cast<const Signed*>(from)[offset])
                           : static_cast<double>(static_cast<const Unsigned*>(from)[offset]);
  }

  double read(Index offset) const {
    if (kind == real || kind == complex) {
      return part_size == 4 ? static_cast<const float*>(from)[offset]
                            : static_cast<const double*>(from)[offset];
    }
    if (part_size == 1) return read_integer<signed char, unsigned char>(offset);
    if (part_size == 2) return read_integer<short, unsigned short>(offset);
    if (part_size == 4) return read_integer<int, unsigned>(offset);
    return read_integer<long long, unsigned long long>(offset);
  }

  Stack to;
  const void* from;
  int kind;
  int part_size;
  int conjugates;
  int batch_rank;
  Index extents[8];
  Index strides[8];
};

/// A stack of matrices of any integer type or of bools, with any strides.
struct IntegerStack {
  using Wide = unsigned long long;
  enum Kind : int { is_signed = 0, is_bool = 6 };  // as vb_kind

  Index offset_of(Index matrix, Index row, Index column) const {
    Index offset = (row * strides[batch_rank]) + (column * strides[batch_rank + 1]);
    for (int axis = batch_rank - 1; axis >= 0; --axis) {
      offset += matrix % extents[axis] * strides[axis];
      matrix /= extents[axis];
    }
    return offset;
  }

  template <class Element>
  Element& at(Index offset) const {
    return static_cast<Element*>(data)[offset];
  }

  template <class Signed, class Unsigned>
  Wide extended(Index offset) const {
    return kind == is_signed ? static_cast<Wide>(at<Signed>(offset)) : at<Unsigned>(offset);
  }

  Wide read(Index offset) const {
    if (kind == is_bool) return at<unsigned char>(offset) != 0 ? 1 : 0;
    if (size == 1) return extended<signed char, unsigned char>(offset);
    if (size == 2) return extended<short, unsigned short>(offset);
    return size == 4 ? extended<int, unsigned>(offset) : at<Wide>(offset);
  }

  /// Keeps the low bits, which are those that narrower arithmetic would have given.
  void write(Index offset, Wide value) const {
    if (kind == is_bool && value != 0) value = 1;
    if (size == 1) at<unsigned char>(offset) = static_cast<unsigned char>(value);
    if (size == 2) at<unsigned short>(offset) = static_cast<unsigned short>(value);
    if (size == 4) at<unsigned>(offset) = static_cast<unsigned>(value);
    if (size == 8) at<Wide>(offset) = value;
  }

  void* data;
  int kind;
  int size;
  int batch_rank;
  Index extents[8];
  Index strides[8];
};

/// Its grid is the transpose of `to`, which is row-major.
struct Widen {
  static constexpr const char* name = "Widen";

  template <class Unused>
  void apply(Index matrix, Index column, Index row) const {
    to.write(to.offset_of(matrix, row, column), from.read(from.offset_of(matrix, row, column)));
  }

  IntegerStack to;
  IntegerStack from;
};

/// Of factors that have been widened. Its grid is the transpose of `product`, which is row-major.
struct IntegerProduct {
  static constexpr const char* name = "IntegerProduct";

  template <class Unused>
  void apply(Index matrix, Index column, Index row) const {
    using Wide = IntegerStack::Wide;
    const Index left_start = left.offset_of(matrix, row, 0);
    const Index right_start = right.offset_of(matrix, 0, column);
    const Index left_step = left.strides[left.batch_rank + 1];
    const Index right_step = right.strides[right.batch_rank];
    Wide sum = 0;
    for (Index term = 0; term < terms; ++term) {
      sum += left.at<Wide>(left_start + (term * left_step)) *
             right.at<Wide>(right_start + (term * right_step));
    }
    product.write(product.offset_of(matrix, row, column), sum);
  }

  IntegerStack product;
  IntegerStack left;
  IntegerStack right;
  Index terms;
};

struct SetDiagonal {
  static constexpr const char* name = "SetDiagonal";

  template <class T>
  void apply(Index matrix, Index row, Index column) const {
    a.at<T>(matrix, row, column) = number<T>(row == column ? value : 0);
  }

  Stack a;
  double value;
};

struct SetOnes {
  static constexpr const char* name = "SetOnes";

  template <class T>
  void apply(Index matrix, Index row, Index column) const {
    a.at<T>(matrix, row, column) = number<T>(1);
  }

  Stack a;
};

/// Applies a Householder reflector, given the product of the adjoint of `a` with it.
struct Reflect {
  static constexpr const char* name = "Reflect";

  template <class T>
  void apply(Index matrix, Index row, Index column) const {
    T& element = a.at<T>(matrix, row, column);
    element = element - (tau.at<T>(matrix, index) * reflector.at<T>(matrix, row) *
                         conjugate(weights.at<T>(matrix, column)));
  }

  Stack a;
  Stack reflector;
  Stack weights;
  Stack tau;
  Index index;
};

/// Copies one triangle, and zeroes the other.
struct Triangle {
  static constexpr const char* name = "Triangle";

  template <class T>
  void apply(Index matrix, Index row, Index column) const {
    if (is_lower != 0 ? row < column : row > column) {
      to.at<T>(matrix, row, column) = number<T>(0);
    } else if (to.data != from.data) {
      to.at<T>(matrix, row, column) = from.at<T>(matrix, row, column);
    }
  }

  Stack to;
  Stack from;
  int is_lower;
};

/// Makes a matrix Hermitian from one triangle.
struct Mirror {
  static constexpr const char* name = "Mirror";

  template <class T>
  void apply(Index matrix, Index row, Index column) const {
    T& element = a.at<T>(matrix, row, column);
    if (row == column) {
      element = number<T>(real_of(element));
    } else if (from_lower != 0 ? row < column : row > column) {
      element = conjugate(a.at<T>(matrix, column, row));
    }
  }

  Stack a;
  int from_lower;
};

/// Marks each matrix with an element that breaks the rule.
struct Require {
  static constexpr const char* name = "Require";
  enum Rule : int { finite, nonzero, positive };

  template <class T>
  void apply(Index matrix, Index row, Index column) const {
    const T value = a.at<T>(matrix, row, column);
    const bool holds = rule == finite    ? is_finite(value)
                       : rule == nonzero ? !is_zero(value)
                                         : real_of(value) > 0;
    if (!holds) status[matrix] = 1;
  }

  Stack a;
  int* status;
  int rule;
};

/// Exponents are stored with this added, so that 0 stands for a matrix of zeros.
constexpr int exponent_bias = 2000;

/// Before an iteration: marks and removes what it could hang on, and may find the largest exponent.
struct Screen {
  static constexpr const char* name = "Screen";

  template <class T>
  void apply(Index matrix, Index row, Index column) const {
    T& element = a.at<T>(matrix, row, column);
    if (!is_finite(element)) {
      status[matrix] = 1;
      element = number<T>(0);
    } else if (exponents != nullptr && !is_zero(element)) {
      raise_to(exponents[matrix], exponent_of(element) + exponent_bias);
    }
  }

  Stack a;
  int* status;
  int* exponents;
};

/// cuSOLVER, unlike LAPACK, squares elements without scaling them first.
struct Rescale {
  static constexpr const char* name = "Rescale";

  template <class T>
  void apply(Index matrix, Index row, Index column) const {
    // No further than to where a fourth power fits, so that the small elements survive.
    constexpr int edge = sizeof(RealOf<T>) == 4 ? 20 : 200;
    const int exponent = exponents[matrix] - exponent_bias;
    if (exponents[matrix] == 0 || (exponent >= -edge && exponent <= edge)) return;
    T& element = a.at<T>(matrix, row, column);
    element =
        times_power_of_two(element, sign * (exponent > 0 ? exponent - edge : exponent + edge));
  }

  Stack a;
  const int* exponents;
  int sign;
};

/// Fills the result of each failed matrix with NaN, or with -1 if it holds integers.
struct Spoil {
  static constexpr const char* name = "Spoil";

  template <class T>
  void apply(Index matrix, Index row, Index column) const {
    if (status[matrix] == 0) return;
    if (holds_integers != 0) {
      a.at<int>(matrix, row, column) = -1;
    } else {
      a.at<T>(matrix, row, column) = number<T>(nan(""), nan(""));
    }
  }

  Stack a;
  const int* status;
  int holds_integers;
};

}  // namespace viewbridge::linalg
