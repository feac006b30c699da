#pragma once

#include "linalg/run_program.hpp"

namespace viewbridge::linalg::cpu {

/// Calls `work` with the index of each matrix, and lets other threads run meanwhile.
template <class Work>
void for_each_matrix(const Matrices& a, const Work& work) {
  run_on_host(a.count * a.rows * std::max(a.rows, a.columns) * 32, [&] {
    for (Index index = 0; index < a.count; ++index) work(index);
  });
}

}  // namespace viewbridge::linalg::cpu
