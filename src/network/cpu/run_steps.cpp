#include <algorithm>

#include "network/cpu/plan.hpp"

namespace viewbridge::network::cpu {
namespace {

class StepRunner {
 public:
  StepRunner(const Kernels& kernels, Tile tile, Index rows)
      : kernels_(kernels), tile_(tile), rows_(rows) {}

  void operator()(const PointwiseStep& step) const { of(step.type).pointwise(step, tile_); }
  void operator()(const CopyStep& step) const { of(step.type).copy(step, tile_); }
  void operator()(const ReduceStep& step) const { of(step.type).reduce(step, tile_); }
  void operator()(const ProductStep& step) const { of(step.type).product(step, tile_); }
  void operator()(const LayerStep& step) const { of(step.type).layer(step, tile_); }

  void operator()(const ConvertStep& step) const {
    with_type(step.from_type, [&](auto from) {
      with_type(step.type, [&](auto to) {
        const auto* first = lanes<decltype(from)>(step.from);
        std::transform(first, first + step.count * tile_.lanes, lanes<decltype(to)>(step.result),
                       [](auto value) { return math::convert<decltype(to)>(value); });
      });
    });
  }

  void operator()(const LookupStep& step) {
    with_type(step.type, [&](auto zero) { look_up<decltype(zero)>(step); });
  }

  bool has_bad_index = false;

 private:
  const TypedKernels& of(Type type) const { return kernels_.by_type[static_cast<int>(type)]; }

  template <class Number>
  Number* lanes(Index number) const {
    return reinterpret_cast<Number*>(tile_.memory) + number * tile_.lanes;
  }

  template <class Number>
  Number read(const Access& access, Index number, Index lane) const {
    return access.constant != nullptr ? reinterpret_cast<const Number*>(access.constant)[number]
                                      : lanes<Number>(number)[lane];
  }

  template <class Number>
  void look_up(const LookupStep& step) {
    auto* result = lanes<Number>(step.result);
    for (Index i = 0; i < step.outer; ++i) {
      for (Index j = 0; j < step.inner; ++j) {
        const auto number = [&](const Access& of) { return of.base + of.outer[i] + of.inner[j]; };
        for (Index lane = 0; lane < tile_.lanes; ++lane) {
          auto index = read<Index>(step.indices, number(step.indices), lane);
          if (index < 0) index += step.extent;
          if (index < 0 || index >= step.extent) {
            has_bad_index = has_bad_index || lane < rows_;
            index = 0;
          }
          *result++ = read<Number>(step.table, number(step.table) + step.along[index], lane);
        }
      }
    }
  }

  const Kernels& kernels_;
  Tile tile_;
  Index rows_;
};

}  // namespace

bool run_steps(const Plan& plan, Tile tile, Index rows) {
  StepRunner runner(*plan.kernels, tile, rows);
  for (const Step& step : plan.steps) std::visit(runner, step);
  return !runner.has_bad_index;
}

}  // namespace viewbridge::network::cpu
