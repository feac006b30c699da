// A stack of matrices with its element type, and other views of the same memory.
#pragma once

#include <viewbridge/abi.h>

#include <algorithm>
#include <array>
#include <cstdint>

#include "linalg/numbers.hpp"

namespace viewbridge::linalg {

/// The first four are in the order of LAPACK's letters: s, d, c, z.
enum class Type : std::uint8_t { float32, float64, complex64, complex128, int32 };

constexpr bool is_complex(Type type) { return type == Type::complex64 || type == Type::complex128; }
constexpr bool is_single(Type type) { return type == Type::float32 || type == Type::complex64; }
constexpr Type real_type(Type type) { return is_single(type) ? Type::float32 : Type::float64; }
constexpr Type complex_type(Type type) {
  return is_single(type) ? Type::complex64 : Type::complex128;
}
constexpr Type in_double_precision(Type type) {
  return is_complex(type) ? Type::complex128 : Type::float64;
}
constexpr double epsilon_of(Type type) { return is_single(type) ? 0x1p-23 : 0x1p-52; }

constexpr vb_dtype dtype_of(Type type) {
  constexpr std::array<vb_dtype, 5> dtypes{
      {{VB_FLOAT, 4}, {VB_FLOAT, 8}, {VB_COMPLEX, 8}, {VB_COMPLEX, 16}, {VB_INT, 4}}};
  return dtypes[static_cast<std::size_t>(type)];
}

/// Column-major, unless it `is_transposed`.
struct Matrices : Stack {
  bool is_empty() const { return count == 0 || rows == 0 || columns == 0; }
  bool is_transposed() const { return row_step != 1; }

  /// BLAS's leading dimension.
  Index leading() const {
    const Index given = is_transposed() ? row_step : column_step;
    const Index least = is_transposed() ? columns : rows;
    return std::max<Index>({given, least, 1});
  }

  void* matrix(Index index) const { return moved(index * step); }
  void* moved(Index elements) const {
    return static_cast<char*>(data) + (elements * dtype_of(type).itemsize);
  }

  Matrices part(Index first, Index size) const {
    return {{matrix(first), size, rows, columns, step, row_step, column_step}, type};
  }

  Matrices corner(Index height, Index width) const {
    return {{data, count, height, width, step, row_step, column_step}, type};
  }

  Matrices transposed() const {
    return {{data, count, columns, rows, step, column_step, row_step}, type};
  }

  Matrices diagonal() const {
    return {{data, count, std::min(rows, columns), 1, step, row_step + column_step, 0}, type};
  }

  Type type;
};

/// A real number in any of the four types, for BLAS to read by its address.
union alignas(16) Constant {
  Constant(Type type, double value) : doubles{value, 0} {
    if (is_single(type)) singles = {static_cast<float>(value), 0};
  }

  Complex<double> doubles;
  Complex<float> singles;
};

/// BLAS's letters for what is done to a matrix first.
enum class Form : char { plain = 'N', transposed = 'T', adjoint = 'C' };

}  // namespace viewbridge::linalg
