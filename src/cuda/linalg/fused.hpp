// The fused kernels for small matrices: how each is compiled, and launched.
#pragma once

#include "device/cuda/nvrtc.hpp"
#include "linalg/fused/job.hpp"
#include "linalg/matrices.hpp"

namespace viewbridge::cuda {

struct FusedPlan {
  FusedPlan(linalg::Problem problem, linalg::Type type);

  int team_size;
  int team_step;
  int block_size;
  Source source;
};

}  // namespace viewbridge::cuda
