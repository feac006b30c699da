#include "network/cpu/vector/functions.hpp"

#include <utility>

#include "network/cpu/vector/vectors.hpp"

namespace viewbridge::network::cpu {
namespace {

template <class Real, Function function>
void apply_to_vectors(const Real* a, const Real* b, const Real* c, Real* result, Index count) {
  using V = Vector<Real>;
  constexpr Index width = vector_lanes<Real>;
  Index at = 0;
  // One of these is a chain too long for the processor to overlap it with the next by itself.
  if constexpr (function == Function::exp || function == Function::tanh ||
                function == Function::sigmoid) {
    for (; at + 4 * width <= count; at += 4 * width) {
      V x[4];
      VIEWBRIDGE_UNROLL
      for (int v = 0; v < 4; ++v)
        x[v] = math::apply<function>(load<V>(a + at + v * width), V{}, V{});
      VIEWBRIDGE_UNROLL
      for (int v = 0; v < 4; ++v) store(result + at + v * width, x[v]);
    }
  }
  for (; at < count; at += width) {
    store(result + at, math::apply<function>(load<V>(a + at), load<V>(b + at), load<V>(c + at)));
  }
}

template <class Real, int... functions>
auto find_loop(Function function, std::integer_sequence<int, functions...> /*all*/) {
  using Loop = void (*)(const Real*, const Real*, const Real*, Real*, Index);
  static constexpr Loop loops[] = {&apply_to_vectors<Real, Function{functions}>...};
  return loops[static_cast<int>(function)];
}

}  // namespace

template <int vector_bytes, class Number>
void apply_to_run(Function function, const Number* a, const Number* b, const Number* c,
                  Number* result, Index count) {
  if constexpr (std::is_integral_v<Number>) {
    for (Index at = 0; at < count; ++at)
      result[at] = math::apply_to_integers(function, a[at], b[at], c[at]);
  } else {
    find_loop<Number>(function, std::make_integer_sequence<int, function_count>())(a, b, c, result,
                                                                                   count);
  }
}

template void apply_to_run<VIEWBRIDGE_VECTOR_BYTES>(Function, const float*, const float*,
                                                    const float*, float*, Index);
template void apply_to_run<VIEWBRIDGE_VECTOR_BYTES>(Function, const double*, const double*,
                                                    const double*, double*, Index);
template void apply_to_run<VIEWBRIDGE_VECTOR_BYTES>(Function, const Index*, const Index*,
                                                    const Index*, Index*, Index);

}  // namespace viewbridge::network::cpu
