#pragma once

#include "linalg/run_program.hpp"

namespace viewbridge::linalg::cpu {

/// Calls `work` with the index of each matrix, and lets other threads run meanwhile.
template <class Work>
void for_each_matrix(const Matrices& a, const Work& work) {
  constexpr Index operations_per_element = 32;
  run_on_host(a.count * a.rows * a.columns * operations_per_element, [&] {
    for (Index index = 0; index < a.count; ++index) work(index);
  });
}

}  // namespace viewbridge::linalg::cpu
