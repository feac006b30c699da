// The entries of vector_kernels.cpp, which is built for each type and each width of vector.
#pragma once

#include "linalg/fused/job.hpp"

namespace viewbridge::linalg::cpu {

struct Task {
  const Job* job;
  Problem problem;
  Room room;
};

/// Runs the matrices from `first` to `end`, and gives the key of the first failure. `memory` is
/// aligned, and has the task's room in vectors.
template <class Real, int vector_bytes>
Index run_vectors(const Task& task, Index first, Index end, void* memory);

}  // namespace viewbridge::linalg::cpu
