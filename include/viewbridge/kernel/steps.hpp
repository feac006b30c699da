// The steps that a generated header lists. Each takes the row, its result, and then its operands.
// One worker computes each element from start to end, so no sum depends on the size of a team.
// A body finds each operand through `in`, since a team may have several rows.
#pragma once

#include <type_traits>
#include <viewbridge/kernel/operands.hpp>
#include <viewbridge/kernel/row.hpp>

// Offsets fit in an int, which a GPU is quicker with.
// NOLINTBEGIN(bugprone-implicit-widening-of-multiplication-result)
namespace viewbridge::kernel {

template <Function function, class Number>
KOKKOS_FORCEINLINE_FUNCTION Number apply(Number a, Number b = 0, Number c = 0) {
  if constexpr (std::is_integral_v<Number>) {
    return math::apply_to_integers(function, a, b, c);
  } else {
    // The caller may just have multiplied an input, and this may be a sum.
    return math::apply<function>(math::settled(a), math::settled(b), c);
  }
}

/// Converts too, if the types differ.
template <int count, class Row, class To, class From>
KOKKOS_INLINE_FUNCTION void copy(const Row& row, To to, From from) {
  row.each(count, [&](InRow in, int i) { in(to)[i] = math::convert<ElementOf<To>>(in(from)[i]); });
}

/// The vector that is 1 at `position`, if that is in it, and otherwise 0.
template <int count, class Row, class Real>
KOKKOS_INLINE_FUNCTION void unit_vector(const Row& row, Real* to, int position) {
  row.each(count, [&](InRow in, int i) { in(to)[i] = i == position ? Real{1} : Real{0}; });
}

#ifndef VIEWBRIDGE_PLAIN_LOOPS

template <class Operand, class Real>
vb_row_operand run_of(Operand operand, int first, int count, Real* room) {
  if constexpr (is_same_throughout<Operand>) {
    return {operand.first, true};
  } else {
    return {side_by_side(operand, first, count, room), false};
  }
}

template <class Row, class Real, class... Operands>
void map_on_host(const Row& row, Function function, int count, Real* to, Operands... operands) {
  row.each(parts_of(count, VB_ROW_CHUNK), [&](InRow in, int part) {
    const int first = part * VB_ROW_CHUNK;
    const int length = least(VB_ROW_CHUNK, count - first);
    Real room[sizeof...(Operands)][VB_ROW_CHUNK];
    int which = 0;
    const vb_row_operand runs[] = {run_of(in(operands), first, length, room[which++])...};
    row.template loops_for<Real>().map(static_cast<int>(function), runs, which, in(to) + first,
                                       length);
  });
}

#endif

template <Function function, int count, class Row, class Number, class... Operands>
KOKKOS_INLINE_FUNCTION void map(const Row& row, Number* to, Operands... operands) {
#ifndef VIEWBRIDGE_PLAIN_LOOPS
  constexpr bool costs_less_than_a_call =
      count < 8 && function >= Function::floor && function != Function::pow;
  if constexpr (!std::is_integral_v<Number> && !costs_less_than_a_call) {
    map_on_host(row, function, count, to, operands...);
  } else
#endif
  {
    row.each(count, [=](InRow in, int i) {
      in(to)[i] = kernel::apply<function, Number>(in(operands)[i]...);
    });
  }
}

/// Combines each of `lines` runs of `length` elements into one.
template <Function function, int lines, int length, class Row, class Number, class From>
KOKKOS_INLINE_FUNCTION void reduce(const Row& row, Number* to, From from) {
  row.each(lines, [&](InRow in, int line) {
    Number total = in(from)[line * length];
    for (int k = 1; k < length; ++k) {
      total = kernel::apply<function, Number>(total, in(from)[line * length + k]);
    }
    in(to)[line] = total;
  });
}

/// The same, and keeps each partial result.
template <Function function, int lines, int length, class Row, class Number, class From>
KOKKOS_INLINE_FUNCTION void scan(const Row& row, Number* to, From from) {
  row.each(lines, [&](InRow in, int line) {
    Number total = in(to)[line * length] = in(from)[line * length];
    for (int i = line * length + 1; i < (line + 1) * length; ++i) {
      in(to)[i] = total = kernel::apply<function, Number>(total, in(from)[i]);
    }
  });
}

/// Element i lies `indices[i]` strides after `starts[i]`. A negative index counts from the end.
template <int count, int extent, int stride, class Row, class Number, class Starts, class Indices>
KOKKOS_INLINE_FUNCTION void lookup(const Row& row, Number* to, Starts starts, Indices indices) {
  row.each(count, [&](InRow in, int i) {
    const Integer given = in(indices)[i];
    const Integer index = given < 0 ? given + extent : given;
    if (index < 0 || index >= extent) {
      Kokkos::abort(
          "viewbridge: expected indices within the axes that they select from, got one outside.");
    }
    in(to)[i] = (&in(starts)[i])[index * stride];
  });
}

/// `batch` products of a `height` x `depth` and a `depth` x `width` matrix, added to `start`.
template <int batch, int height, int depth, int width, class Row, class Real, class Left,
          class Right, class Start>
KOKKOS_INLINE_FUNCTION void product(const Row& row, Real* to, Left left, Right right, Start start) {
  row.each(batch * height * width, [&](InRow in, int i) {
    const int line = i / width;
    const int column = line / height * depth * width + i % width;
    Real sum = in(start)[i];
    for (int k = 0; k < depth; ++k) {
      sum = math::fused(in(left)[line * depth + k], in(right)[column + k * width], sum);
    }
    in(to)[i] = sum;
  });
}

}  // namespace viewbridge::kernel
// NOLINTEND(bugprone-implicit-widening-of-multiplication-result)
