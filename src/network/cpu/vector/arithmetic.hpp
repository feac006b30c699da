// Chains of sums and products on a full tile, with a few elements in registers from start to end.
//
// Such a function costs less than a load. So gathering the operands and storing each instruction's
// result, as pointwise.hpp does, would be most of their time.
#pragma once

#include "network/cpu/vector/vectors.hpp"

namespace viewbridge::network::cpu {
namespace {

template <class Real>
class ArithmeticChain {
 public:
  static constexpr Index lanes = 2 * vector_lanes<Real>;

  static void run(const PointwiseStep& step, Tile tile) {
    ArithmeticChain chain;
    const Operation* const end = chain.translate(step, tile);
    Real* result = element<Real>(tile, step.result);
    for (Index i = 0; i < step.outer; ++i) {
      for (Index first = 0; first < step.inner; first += group, result += group * lanes) {
        chain.compute(end, i, first, result);
      }
    }
  }

 private:
  using V = Vector<Real>;
  static constexpr int group = PointwiseStep::elements_in_registers;
  static constexpr Offset in_order[group] = {0, 1, 2, 3};

  /// What happens to the values in the registers, with an operand.
  enum class Action : std::uint8_t { take, add, subtract, subtract_from, multiply, negate, keep };

  struct Operation {
    Action action;
    bool is_constant;
    const Real* first;
    const Offset* outer;
    const Offset* inner;
    Index position_mask;  // 0 for a result that was kept, which has only the current group
  };

  VIEWBRIDGE_MATH Operation operation_on(const PointwiseStep& step, Tile tile, Action action,
                                         int slot) const {
    if (const int which = slot - PointwiseStep::most_operands; which >= 0) {
      return {action, false, kept_[which], in_order, in_order, 0};
    }
    const Access& from = step.operands[slot];
    const auto* const constant = reinterpret_cast<const Real*>(from.constant);
    const Real* first = constant != nullptr ? constant + from.base : element<Real>(tile, from.base);
    return {action, constant != nullptr, first, from.outer, from.inner, -1};
  }

  /// Gives the end of the operations. A result is kept unless the next instruction uses it.
  VIEWBRIDGE_MATH const Operation* translate(const PointwiseStep& step, Tile tile) {
    Operation* next = operations_;
    for (int which = 0; which < step.instruction_count; ++which) {
      const auto& [function, slots] = step.instructions[which];
      const int held = PointwiseStep::most_operands + which - 1;
      const bool holds_first = which != 0 && slots[0] == held;
      const bool holds_second = which != 0 && !holds_first && slots[1] == held;
      if (!holds_first && !holds_second) {
        if (which != 0) *next++ = operation_on(step, tile, Action::keep, held);
        *next++ = operation_on(step, tile, Action::take, slots[0]);
      }
      const Action action = function == Function::add        ? Action::add
                            : function == Function::multiply ? Action::multiply
                            : function == Function::negate   ? Action::negate
                            : holds_second                   ? Action::subtract_from
                                                             : Action::subtract;
      *next++ = operation_on(step, tile, action, slots[holds_second ? 0 : 1]);
    }
    return next;
  }

  VIEWBRIDGE_MATH void compute(const Operation* end, Index i, Index first, Real* result) {
    V held[2 * group] = {};
    const auto put = [&](Real* to) __attribute__((always_inline)) {
      VIEWBRIDGE_UNROLL
      for (int v = 0; v < 2 * group; ++v) store(to + v * vector_lanes<Real>, held[v]);
    };
    for (const Operation* at = operations_; at != end; ++at) {
      const Index outer = at->outer[i & at->position_mask];
      const Offset* const inner = at->inner + (first & at->position_mask);
      const auto combine = [&](auto function) __attribute__((always_inline)) {
        if (at->is_constant) {
          VIEWBRIDGE_UNROLL
          for (int v = 0; v < 2 * group; ++v) {
            held[v] = function(held[v], math::splat<V>((at->first + outer)[inner[v / 2]]));
          }
        } else {
          VIEWBRIDGE_UNROLL
          for (int v = 0; v < 2 * group; ++v) {
            const Real* const from = at->first + outer * lanes + inner[v / 2] * lanes;
            held[v] = function(held[v], load<V>(from + v % 2 * vector_lanes<Real>));
          }
        }
      };
      // clang-format off
      switch (at->action) {
        case Action::take: combine([](V, V b) { return b; }); break;
        case Action::add: combine([](V a, V b) { return a + b; }); break;
        case Action::subtract: combine([](V a, V b) { return a - b; }); break;
        case Action::subtract_from: combine([](V a, V b) { return b - a; }); break;
        case Action::multiply: combine([](V a, V b) { return a * b; }); break;
        case Action::negate: combine([](V a, V) { return -a; }); break;
        case Action::keep: put(const_cast<Real*>(at->first));
      }
      // clang-format on
    }
    put(result);
  }

  alignas(widest_vector) Real kept_[PointwiseStep::most_instructions][group * lanes];
  Operation operations_[3 * PointwiseStep::most_instructions];
};

}  // namespace
}  // namespace viewbridge::network::cpu
