// Applies a pointwise function to a run of numbers.
#pragma once

#include "network/cpu/steps.hpp"

namespace viewbridge::network::cpu {

/// May go on to the end of a vector. It is compiled apart, with an order of instructions that would
/// slow the products.
template <int vector_bytes, class Number>
void apply_to_run(Function function, const Number* a, const Number* b, const Number* c,
                  Number* result, Index count);

}  // namespace viewbridge::network::cpu
