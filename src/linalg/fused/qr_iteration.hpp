// What the QR iterations for eigenvalues and for singular values have in common.
#pragma once

#ifndef __CUDACC_RTC__
#include "linalg/fused/steps.hpp"
#endif

namespace viewbridge::linalg::VIEWBRIDGE_BUILD {

struct Scaling {
  Value factor;
  Value largest;  // of the scaled elements
};

/// As far up as leaves room for squares, so that the small elements survive.
constexpr Real scaled_ceiling = static_cast<Real>(is_double ? 0x1p503 : 0x1p55);

inline Value scale_for(Value largest) {
  return power_below(inverse_of_power(power_below(largest)) * scaled_ceiling);
}

/// Scales `a`. A matrix that is not finite becomes zero. A symmetric one is filled in from its
/// lower triangle.
inline Scaling normalize(const Team& team, Tile a, bool is_symmetric, Verdict& verdict) {
  const auto for_each_given = [&](const auto& visit) {
    for (int row = team.rank; row < a.rows; row += Team::size) {
      const int end = is_symmetric ? row + 1 : a.columns;
      for (int column = 0; column < end; ++column) visit(row, column);
    }
  };
  Value largest{};
  Value zeros{};
  for_each_given([&](int row, int column) {
    largest = larger(largest, absolute(a(row, column)));
    zeros += a(row, column) * constant(0);
  });
  require_finite(team, zeros, verdict);
  largest = team.largest(largest);
  const Value factor = scale_for(largest);
  for_each_given([&](int row, int column) {
    a(row, column) = select(verdict.has_failed(), constant(0), a(row, column) * factor);
    if (is_symmetric) a(column, row) = a(row, column);
  });
  team.sync();
  return {factor, select(verdict.has_failed(), constant(0), largest * factor)};
}

struct Rotation {
  /// The one that turns (x, y) onto the first axis. It is exactly the identity where y is zero.
  Rotation(Value x, Value y) {
    const Value square = (x * x) + (y * y);
    const Mask turns = (y != constant(0)) & (square >= constant(least_normal));
    const Value inverse = inverse_root_of_normal(square);
    // A number times its rounded inverse falls short of 1 more often than not, and that adds up.
    const auto part = [&](Value z) {
      return select(z * z == square, with_sign_of(constant(1), z), z * inverse);
    };
    cosine = select(turns, part(x), constant(1));
    sine = select(turns, part(y), constant(0));
  }

  Value first(Value x, Value y) const { return multiply_add(cosine, x, sine * y); }
  Value second(Value x, Value y) const { return multiply_add(-sine, x, cosine * y); }

  Value cosine;
  Value sine;
};

/// Rotates each column of a tile with the next, in turn. A thread touches only its own rows.
class ColumnRotator {
 public:
  ColumnRotator(const Team& team, Tile a, int first) : team_(team), a_(a) {
    for_each_row([&](int row, Value& carried) { carried = a_(row, first); });
  }

  void rotate(int column, const Rotation& rotation) {
    for_each_row([&](int row, Value& carried) {
      const Value next = a_(row, column + 1);
      a_(row, column) = rotation.first(carried, next);
      carried = rotation.second(carried, next);
    });
  }

  void finish(int last) {
    for_each_row([&](int row, Value& carried) { a_(row, last) = carried; });
  }

 private:
  template <class Visit>
  void for_each_row(const Visit& visit) {
#pragma unroll
    for (int slot = 0; slot < Team::most_slots; ++slot) {
      if (row_in(team_, slot) >= a_.rows) break;
      visit(row_in(team_, slot), carried_[slot]);
    }
  }

  const Team& team_;
  Tile a_;
  Value carried_[Team::most_slots];
};

/// A diagonal, and the line beside it, which ends in a zero.
struct Band {
  Tile diagonal;
  Tile beside;
};

/// The last part of a band with no zero beside its diagonal. It is empty once all has converged.
struct Block {
  Label top;
  Label bottom;
  int begin;  // the least top and the greatest bottom of the matrices that step together
  int end;
  bool is_early = true;  // in the iteration
};

inline Block deflate(const Team& team, Band band, int end, Real tolerance, Value negligible) {
  Label top = label(0);
  Label bottom = label(0);
  Label after_zero = label(0);
  for (int i = team.rank; i < end; i += Team::size) {
    const Value neighbours = absolute(band.diagonal(i)) + absolute(band.diagonal(i + 1));
    const Value size = absolute(band.beside(i));
    const Mask counts = (size > neighbours * tolerance) & (size > negligible);
    band.beside(i) = select(counts, band.beside(i), constant(0));
    bottom = select(counts, label(i + 1), bottom);
    if constexpr (Team::size == 1) {
      top = select(counts, after_zero, top);
      after_zero = select(counts, after_zero, label(i + 1));
    }
  }
  if constexpr (Team::size > 1) {  // no thread has seen the whole band
    bottom = team.largest(bottom);
    for (int i = team.rank; i < end; i += Team::size)
      top = select((band.beside(i) == constant(0)) & (label(i) < bottom), label(i + 1), top);
    top = team.largest(top);
    team.sync();
  }
  return {top, bottom, end - greatest(select(bottom == label(0), label(0), label(end) - top)),
          greatest(bottom)};
}

/// Calls `sweep` with the last block until the band is diagonal, or `sweep` gives false. `done`
/// counts the sweeps so far.
template <class Sweep>
void iterate(const Team& team, Band band, Real tolerance, Value largest, Verdict& verdict, int done,
             const Sweep& sweep) {
  // An element is first judged by its neighbours, which keeps the digits of small values. A graded
  // matrix may never pass that test, and is later judged by its norm, which is still stable.
  const int n = band.diagonal.rows;
  const int strict_sweeps = (2 * n) + 8;
  const int most_sweeps = 40 * n;
  constexpr Real least_square_root = static_cast<Real>(is_double ? 0x1p-510 : 0x1p-62);
  int end = n - 1;
  for (;; ++done) {
    const bool is_strict = done < strict_sweeps;
    Block block = deflate(team, band, end, is_strict ? tolerance : 2 * tolerance,
                          is_strict ? constant(least_square_root) : largest * epsilon);
    block.is_early = is_strict;
    end = block.end;
    if (end == 0) return;
    if (done == most_sweeps) {
      verdict.fail_if(block.bottom != label(0), Failure::unconverged);
      return;
    }
    if (!sweep(block)) return;
    team.sync();
  }
}

/// Sorts `values` upwards, and the columns of the two tiles with them. Either may have no rows.
inline void sort_columns(const Team& team, Tile values, Tile first, Tile second) {
  for (int k = 0; k + 1 < values.rows; ++k) {
    Value least = values(k);
    Label other = label(k);
    for (int i = k + 1; i < values.rows; ++i) {
      other = select(values(i) < least, label(i), other);
      least = smaller(values(i), least);
    }
    team.sync();
    team.exchange_rows(values, k, other);
    if (first.rows != 0)
      team.exchange_rows(first.corner(first.rows, values.rows).transposed(), k, other);
    if (second.rows != 0) team.exchange_rows(second.transposed(), k, other);
    team.sync();
  }
}

}  // namespace viewbridge::linalg::VIEWBRIDGE_BUILD
