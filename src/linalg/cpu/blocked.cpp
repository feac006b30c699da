#include "linalg/cpu/blocked.hpp"

#include "linalg/cpu/threads.hpp"

namespace viewbridge::linalg::cpu {
namespace {

Routines gemm("gemm");
Routines trsm("trsm");
Routines trsv("trsv");
Routines getrf("getrf");
Routines laswp("laswp");

constexpr Index smallest_block = 64;
/// Past this, getrf has enough work for each of its threads.
constexpr Index widest_halved = 1024;

Matrices block(const Matrices& a, Index row, Index column, Index rows, Index columns) {
  Matrices part = a.corner(rows, columns);
  part.data = a.moved(row + (column * a.column_step));
  return part;
}

/// With more threads than this, waking them for each block of a triangle costs more than gemm
/// gains.
bool is_worth_halving(Index size) {
  constexpr int most_threads = 4;
  return size > smallest_block && Crew(most_threads + 1).size() <= most_threads;
}

/// A multiple of gemm's tiles.
Index half_of(Index size) { return (size + 31) / 32 * 16; }

}  // namespace

Blocked::Blocked(Type type)
    : gemm_(gemm.of(type)),
      trsm_(trsm.of(type)),
      trsv_(trsv.of(type)),
      getrf_(getrf.of(type)),
      laswp_(laswp.of(type)),
      one_(type, 1),
      minus_one_(type, -1) {}

void Blocked::subtract_product(const Matrices& a, Form form, const Matrices& b,
                               const Matrices& from) const {
  gemm_(form, Form::plain, from.rows, from.columns, b.rows, &minus_one_, a.data, a.leading(),
        b.data, b.leading(), &one_, from.data, from.leading());
}

void Blocked::exchange_rows(const Matrices& a, const int* pivots, Index first, Index end) const {
  laswp_(a.columns, a.data, a.leading(), first + 1, end, pivots, 1);
}

void Blocked::solve_triangular(const Matrices& a, Triangular how, const Matrices& b) const {
  const char triangle = how.is_lower ? 'L' : 'U';
  const char diagonal = how.has_unit_diagonal ? 'U' : 'N';
  if (b.columns == 1) {
    trsv_(triangle, how.form, diagonal, a.rows, a.data, a.leading(), b.data, 1);
    return;
  }
  if (!is_worth_halving(a.rows)) {
    trsm_('L', triangle, how.form, diagonal, b.rows, b.columns, &one_, a.data, a.leading(), b.data,
          b.leading());
    return;
  }
  const Index top = half_of(a.rows);
  const Index rest = a.rows - top;
  std::array corners{block(a, 0, 0, top, top), block(a, top, top, rest, rest)};
  std::array sides{block(b, 0, 0, top, b.columns), block(b, top, 0, rest, b.columns)};
  const Matrices between = how.is_lower ? block(a, top, 0, rest, top) : block(a, 0, top, top, rest);
  const std::size_t first = how.is_lower == (how.form == Form::plain) ? 0 : 1;
  solve_triangular(corners[first], how, sides[first]);
  subtract_product(between, how.form, sides[first], sides[1 - first]);
  solve_triangular(corners[1 - first], how, sides[1 - first]);
}

int Blocked::factor_lu(const Matrices& a, int* pivots) const {
  int status = 0;
  if (a.columns <= smallest_block || a.columns > widest_halved || a.rows < a.columns) {
    getrf_(a.rows, a.columns, a.data, a.leading(), pivots, &status);
    return status;
  }
  const Index left = half_of(a.columns);
  const Index right = a.columns - left;
  const Index below = a.rows - left;
  const Matrices upper = block(a, 0, left, left, right);
  const Matrices rest = block(a, left, left, below, right);
  status = factor_lu(a.corner(a.rows, left), pivots);
  exchange_rows(block(a, 0, left, a.rows, right), pivots, 0, left);
  solve_triangular(a.corner(left, left), {true, true, Form::plain}, upper);
  subtract_product(block(a, left, 0, below, left), Form::plain, upper, rest);
  status |= factor_lu(rest, pivots + left);
  for (Index row = left; row < a.columns; ++row) pivots[row] += static_cast<int>(left);
  exchange_rows(a.corner(a.rows, left), pivots, left, a.columns);
  return status;
}

void Blocked::solve_lu(const Matrices& lu, const int* pivots, const Matrices& b) const {
  exchange_rows(b, pivots, 0, b.rows);
  solve_triangular(lu, {true, true, Form::plain}, b);
  solve_triangular(lu, {false, false, Form::plain}, b);
}

}  // namespace viewbridge::linalg::cpu
