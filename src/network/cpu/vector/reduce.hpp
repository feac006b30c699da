// Reductions and scans. Rows and outputs run side by side, and each chain keeps its order.
#pragma once

#include "network/cpu/vector/vectors.hpp"

namespace viewbridge::network::cpu {
namespace {

/// `chains` outputs from `first` on, for the lanes that one `V` holds.
template <class Number, class V, Function function, int chains>
void reduce_chains(const ReduceStep& step, Tile tile, Index first, Index lane) {
  const Access& source = step.source;
  const Number* starts[chains];
  V totals[chains];
  VIEWBRIDGE_UNROLL
  for (int chain = 0; chain < chains; ++chain) {
    starts[chain] = element<Number>(tile, source.base + source.outer[first + chain]) + lane;
    totals[chain] = load<V>(starts[chain] + source.inner[0] * tile.lanes);
  }
  const auto keep = [&](Index kept, Index which) {
    VIEWBRIDGE_UNROLL
    for (int chain = 0; chain < chains; ++chain) {
      store(element<Number>(tile, step.result + (first + chain) * kept + which) + lane,
            totals[chain]);
    }
  };
  for (Index k = 1; k < step.inner; ++k) {
    if (step.keeps_all) keep(step.inner, k - 1);
    VIEWBRIDGE_UNROLL
    for (int chain = 0; chain < chains; ++chain) {
      const V next = load<V>(starts[chain] + source.inner[k] * tile.lanes);
      if constexpr (std::is_integral_v<Number>) {
        totals[chain] = math::apply_to_integers(function, totals[chain], next, 0);
      } else {
        totals[chain] = math::apply<function>(totals[chain], next, next);
      }
    }
  }
  keep(step.keeps_all ? step.inner : 1, step.keeps_all ? step.inner - 1 : 0);
}

template <class Number, Function function>
void reduce_with(const ReduceStep& step, Tile tile) {
  Index first = 0;
  if constexpr (!std::is_integral_v<Number>) {
    constexpr Index width = vector_lanes<Number>;
    while (tile.lanes >= width && first < step.outer) {
      const bool has_four = first + 4 <= step.outer;
      for (Index lane = 0; lane < tile.lanes; lane += width) {
        (has_four ? reduce_chains<Number, Vector<Number>, function, 4>
                  : reduce_chains<Number, Vector<Number>, function, 1>)(step, tile, first, lane);
      }
      first += has_four ? 4 : 1;
    }
  }
  for (; first < step.outer; ++first) {
    for (Index lane = 0; lane < tile.lanes; ++lane) {
      reduce_chains<Number, Number, function, 1>(step, tile, first, lane);
    }
  }
}

template <class Number>
void run_reduce(const ReduceStep& step, Tile tile) {
  if (step.function == Function::add) reduce_with<Number, Function::add>(step, tile);
  if (step.function == Function::multiply) reduce_with<Number, Function::multiply>(step, tile);
  if (step.function == Function::maximum) reduce_with<Number, Function::maximum>(step, tile);
  if (step.function == Function::minimum) reduce_with<Number, Function::minimum>(step, tile);
}

}  // namespace
}  // namespace viewbridge::network::cpu
