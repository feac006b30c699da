// Copies, and chains of pointwise functions, a chunk at a time.
#pragma once

#include "network/cpu/vector/arithmetic.hpp"
#include "network/cpu/vector/functions.hpp"
#include "network/cpu/vector/vectors.hpp"

namespace viewbridge::network::cpu {
namespace {

constexpr Index chunk_bytes = 1024;

template <class Number>
VIEWBRIDGE_MATH void copy_lanes(Number* to, const Number* from, Index lanes) {
  if (lanes == 1) {
    *to = *from;
  } else if (lanes == 2 * vector_lanes<Number>) {
    store(to, load<Vector<Number>>(from));
    store(to + vector_lanes<Number>, load<Vector<Number>>(from + vector_lanes<Number>));
  } else if (lanes == vector_lanes<Number>) {
    store(to, load<Vector<Number>>(from));
  } else {
    __builtin_memcpy(to, from, lanes * sizeof(Number));
  }
}

template <class Number>
VIEWBRIDGE_MATH void fill_lanes(Number* to, Number value, Index lanes) {
  if (lanes < vector_lanes<Number>) {
    for (Index lane = 0; lane < lanes; ++lane) to[lane] = value;
  } else if (lanes == 2 * vector_lanes<Number>) {
    store(to, value - Vector<Number>{});
    store(to + vector_lanes<Number>, value - Vector<Number>{});
  } else {
    for (Index lane = 0; lane < lanes; lane += vector_lanes<Number>) {
      store(to + lane, value - Vector<Number>{});
    }
  }
}

/// Copies `count` elements from (i, first) on, each to where `place` says.
template <class Number, class Place>
VIEWBRIDGE_MATH void collect(const Access& from, Tile tile, Index i, Index first, Index count,
                             const Place& place) {
  const Index base = from.base + from.outer[i];
  const Offset* inner = from.inner + first;
  if (from.constant != nullptr) {
    const auto* values = reinterpret_cast<const Number*>(from.constant);
    for (Index j = 0; j < count; ++j) fill_lanes(place(j), values[base + inner[j]], tile.lanes);
  } else if (constexpr Index full = 2 * vector_lanes<Number>; tile.lanes == full) {
    const Number* values = element<Number>(tile, base);
    for (Index j = 0; j < count; ++j) copy_lanes(place(j), values + inner[j] * full, full);
  } else {
    for (Index j = 0; j < count; ++j) {
      copy_lanes(place(j), element<Number>(tile, base + inner[j]), tile.lanes);
    }
  }
}

template <class Number>
void run_copy(const CopyStep& step, Tile tile) {
  const Offset* inner = step.to.inner;
  for (Index i = 0; i < step.outer; ++i) {
    const Index base = step.to.base + step.to.outer[i];
    collect<Number>(step.from, tile, i, 0, step.inner,
                    [&](Index j) { return element<Number>(tile, base + inner[j]); });
  }
}

template <class Number>
void run_pointwise(const PointwiseStep& step, Tile tile) {
  if constexpr (!std::is_integral_v<Number>) {
    using Chain = ArithmeticChain<Number>;
    if (step.stays_in_registers && tile.lanes == Chain::lanes) return Chain::run(step, tile);
  }
  constexpr int most_slots = PointwiseStep::most_operands + PointwiseStep::most_instructions;
  alignas(widest_vector) Number room[most_slots][chunk_bytes / sizeof(Number)];
  const Number* slots[most_slots];
  const Index chunk = chunk_bytes / (tile.lanes * Index{sizeof(Number)});
  Number* result = element<Number>(tile, step.result);
  for (Index i = 0; i < step.outer; ++i) {
    for (Index first = 0; first < step.inner; first += chunk) {
      const Index count = least(chunk, step.inner - first);
      for (int slot = 0; slot < step.operand_count; ++slot) {
        const Access& operand = step.operands[slot];
        if (operand.pattern == Access::contiguous && operand.constant == nullptr) {
          slots[slot] =
              element<Number>(tile, operand.base + operand.outer[i] + operand.inner[first]);
        } else if (operand.pattern != Access::one_element || (i == 0 && first == 0)) {
          Number* staged = room[slot];
          const Index numbers = count * tile.lanes;
          if (const Index tail = numbers % vector_lanes<Number>) {
            store(staged + numbers - tail, Vector<Number>{});
          }
          collect<Number>(operand, tile, i, first, count,
                          [&](Index j) { return staged + j * tile.lanes; });
          slots[slot] = staged;
        }
      }
      for (int which = 0; which < step.instruction_count; ++which) {
        const auto& [function, uses] = step.instructions[which];
        const int slot = PointwiseStep::most_operands + which;
        Number* target = which + 1 == step.instruction_count ? result : room[slot];
        apply_to_run<VIEWBRIDGE_VECTOR_BYTES>(function, slots[uses[0]], slots[uses[1]],
                                              slots[uses[2]], target, count * tile.lanes);
        slots[slot] = target;
      }
      result += count * tile.lanes;
    }
  }
}

}  // namespace
}  // namespace viewbridge::network::cpu
