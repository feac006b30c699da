// The fused kernels for small matrices: how each is compiled, and launched.
#pragma once

#include <vector>

#include "device/cuda/nvrtc.hpp"
#include "linalg/cuda/stages.hpp"
#include "linalg/matrices.hpp"

namespace viewbridge::cuda {

struct FusedPlan {
  int team_size;
  int block_size;
  Source source;
};

/// One kernel, or one for each stage. The tests compile them too.
[[gnu::visibility("default")]] std::vector<FusedPlan> plans_for(linalg::Problem problem,
                                                                linalg::Type type);

}  // namespace viewbridge::cuda
