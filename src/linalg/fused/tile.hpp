// The fused kernels are written once, in this folder, for two kinds of team.
//
// On a CPU a team is one thread, and a Value is a vector with a matrix in each lane. On a GPU it is
// some threads of a warp that share one matrix, and a Value is a number. Either way several
// matrices take every step together, so the kernels select where LAPACK would branch, and a step
// that a matrix does not need leaves it exactly as it was.
//
// Each build has a namespace of its own, so that the linker mixes no instruction sets.
#pragma once

#ifndef __CUDACC_RTC__
#include "linalg/cpu/vector_values.hpp"
#include "linalg/fused/job.hpp"
#endif

namespace viewbridge::linalg::VIEWBRIDGE_BUILD {

constexpr bool is_double = sizeof(Real) == 8;
constexpr Real epsilon = static_cast<Real>(is_double ? 0x1p-52 : 0x1p-23);
constexpr Real least_normal = static_cast<Real>(is_double ? 0x1p-1022 : 0x1p-126);

inline Value constant(Real x) { return x - Value{}; }
inline Value larger(Value a, Value b) { return a > b ? a : b; }
inline Value smaller(Value a, Value b) { return a < b ? a : b; }

/// A matrix in fast memory.
struct Tile {
  Value& operator()(int row, int column = 0) const {
    return data[(row * row_step) + (column * column_step)];
  }

  Tile transposed() const { return {data, columns, rows, column_step, row_step}; }
  Tile corner(int height, int width) const { return {data, height, width, row_step, column_step}; }

  /// What is below and to the right of that element, and includes it.
  Tile from(int row, int column) const {
    return {&(*this)(row, column), rows - row, columns - column, row_step, column_step};
  }

  Value* data;
  int rows;
  int columns;
  int row_step;
  int column_step;
};

inline Stack transposed(const Stack& a) {
  return {a.data, a.count, a.columns, a.rows, a.step, a.column_step, a.row_step};
}

enum class Part : unsigned char { whole, upper_triangle };

/// The first thing that has gone wrong with a matrix. The threads of a team agree on it.
class Verdict {
 public:
  void fail_if(Mask is_bad, Failure failure) {
    cause = select(is_bad & (cause < label(0)), label(static_cast<int>(failure)), cause);
  }

  Mask has_failed() const { return cause >= label(0); }
  Value spoil(Value x) const { return select(has_failed(), not_a_number(), x); }

  Label cause = label(-1);
};

}  // namespace viewbridge::linalg::VIEWBRIDGE_BUILD
