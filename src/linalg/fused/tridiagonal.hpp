// Thomas's elimination, by a team of one, a tile's width of levels at a time.
#pragma once

#ifndef __CUDACC_RTC__
#include "linalg/fused/steps.hpp"
#endif

namespace viewbridge::linalg::VIEWBRIDGE_BUILD {

inline Stack levels_from(const Stack& a, Index first) {
  Stack rest = a;
  rest.data = static_cast<Real*>(a.data) + (first * a.column_step);
  rest.columns -= first;
  return rest;
}

/// lower, diagonal, upper, b -> x, and work space if there is more than one tile. Each is one row.
inline void tridiagonal(const Team& team, const Job& job, Verdict& verdict) {
  const Stack& x = job.results[0];
  const Stack& spilled_ratios = job.results[1];
  const int width = team.columns;
  const auto row = [&](int index) { return first_tile(team).from(index, 0).corner(1, width); };
  const Tile lowers = row(0);
  const Tile diagonals = row(1);
  const Tile ratios = row(2);  // first the upper diagonal
  const Tile sides = row(3);
  const Index last_tile = (x.columns - 1) / width * width;
  const auto length_at = [&](Index first) {
    return first == last_tile ? static_cast<int>(x.columns - first) : width;
  };

  Value lower{};
  Value upper{};
  Value ratio{};
  Value side{};
  for (Index first = 0; first <= last_tile; first += width) {
#pragma unroll
    for (int input = 0; input < 4; ++input)
      team.fetch(row(input), levels_from(job.inputs[input], first));
    team.await();
    for (int i = 0; i < length_at(first); ++i) {
      const Value fill = lower * ratio;
      const Value pivot = diagonals(0, i) - fill;
      // Dominance by rows, by columns, or definiteness each keep this within one of its terms.
      const Value bound = absolute(lower) + absolute(upper) + absolute(diagonals(0, i));
      verdict.fail_if((absolute(fill) > bound * Real{4}) | (pivot == constant(0)),
                      Failure::not_dominant);
      const bool is_last = first + i + 1 == x.columns;
      sides(0, i) = side = (sides(0, i) - (lower * side)) / pivot;
      lower = is_last ? constant(0) : lowers(0, i);
      upper = is_last ? constant(0) : ratios(0, i);
      ratios(0, i) = ratio = upper / pivot;
    }
    if (first == last_tile) break;
    team.store(levels_from(x, first), sides, Part::whole);
    team.store(levels_from(spilled_ratios, first), ratios, Part::whole);
  }

  Value known = verdict.spoil(constant(0));
  for (Index first = last_tile; first >= 0; first -= width) {
    if (first != last_tile) {
      team.fetch(sides, levels_from(x, first));
      team.fetch(ratios, levels_from(spilled_ratios, first));
      team.await();
    }
    for (int i = length_at(first) - 1; i >= 0; --i)
      sides(0, i) = known = sides(0, i) - (ratios(0, i) * known);
    team.store(levels_from(x, first), sides, Part::whole);
  }
}

}  // namespace viewbridge::linalg::VIEWBRIDGE_BUILD
