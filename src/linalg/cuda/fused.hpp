// The fused kernels for small matrices: how each is compiled, and launched.
#pragma once

#include <vector>

#include "device/cuda/nvrtc.hpp"
#include "linalg/cuda/stages.hpp"
#include "linalg/matrices.hpp"

namespace viewbridge::cuda {

/// A batch whose stages would pass on more is split. The tests lower both, to reach what follows.
inline linalg::Index most_handover_bytes = 512 << 20;
inline int most_recorded_rotations = 1 << 20;

struct FusedPlan {
  int team_size;
  int block_size;
  Source source;
};

/// One kernel, or one for each stage.
std::vector<FusedPlan> plans_for(linalg::Problem problem, linalg::Type type);

}  // namespace viewbridge::cuda
