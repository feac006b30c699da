// Runs a program on the engine's device.
#pragma once

#include "array/blocking.hpp"
#include "linalg/cpu/lapack_users.hpp"
#include "linalg/engine.hpp"
#include "linalg/programs.hpp"

namespace viewbridge::linalg {

/// Giving up the caller's lock costs as much as a few hundred operations.
template <class Work>
void run_on_host(Index operations, const Work& work) {
  constexpr Index worth_unlocking = 1 << 13;
  if (operations < worth_unlocking) {
    work();
  } else {
    core::run_unlocked([&] { cpu::run_as_lapack_user(work); });
  }
}

template <class T, class Program>
void run_loops(const Program program, const Grid grid) {
  for (Index matrix = 0; matrix < grid.count; ++matrix) {
    for (Index column = 0; column < grid.columns; ++column) {
      for (Index row = 0; row < grid.rows; ++row) program.template apply<T>(matrix, row, column);
    }
  }
}

template <class Program>
void run(Engine& engine, Type type, Grid grid, const Program& program) {
  const Index points = grid.count * grid.rows * grid.columns;
  if (points == 0) return;
  if (engine.is_gpu) {
    engine.launch(Program::name, type, &program, grid);
    return;
  }
  constexpr std::array by_type{run_loops<float, Program>, run_loops<double, Program>,
                               run_loops<Complex<float>, Program>,
                               run_loops<Complex<double>, Program>, run_loops<float, Program>};
  run_on_host(points, [&] { by_type[static_cast<std::size_t>(type)](program, grid); });
}

/// For each element of `a`.
template <class Program>
void run(Engine& engine, const Matrices& a, const Program& program) {
  run(engine, a.type, {a.count, a.rows, a.columns}, program);
}

/// The same memory as an array of rank 3.
inline vb_array as_array(const Matrices& a) {
  vb_array array{};
  array.data = a.data;
  array.dtype = dtype_of(a.type);
  array.rank = 3;
  const std::array extents{a.count, a.rows, a.columns};
  const std::array strides{a.step, a.row_step, a.column_step};
  std::copy(extents.begin(), extents.end(), array.extents);
  std::copy(strides.begin(), strides.end(), array.strides);
  return array;
}

inline void copy(Engine& engine, const Matrices& to, const Matrices& from) {
  if (!to.is_empty()) engine.copy(as_array(to), as_array(from));
}

/// Between floating-point types.
inline void convert(Engine& engine, const Matrices& to, const Matrices& from, bool conjugates) {
  const int kind = is_complex(from.type) ? Convert::complex : Convert::real;
  run(engine, to,
      Convert{to,
              from.data,
              kind,
              dtype_of(real_type(from.type)).itemsize,
              conjugates ? 1 : 0,
              1,
              {from.count},
              {from.step, from.row_step, from.column_step}});
}

/// `to` gets the conjugate transpose of `from`.
inline void copy_adjoint(Engine& engine, const Matrices& to, const Matrices& from) {
  if (is_complex(to.type)) {
    convert(engine, to, from.transposed(), true);
  } else {
    copy(engine, to, from.transposed());
  }
}

}  // namespace viewbridge::linalg
