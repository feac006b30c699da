// Groups steps into stages, within which values stay in registers.
#pragma once

#include "network/gpu/steps.hpp"

namespace viewbridge::network::gpu {

/// One loop over a tile.
struct Stage {
  /// The step whose target it writes.
  int root = nothing;
  /// The layer whose sums it starts from, which may be the root.
  int layer = nothing;
  /// The position of a field that it loads or stores.
  int field = nothing;
  /// The buffers that it reads from memory, once for each use.
  std::vector<int> reads;
  /// About how many instructions an element takes, or a term of a reduction or a plain product.
  Index instructions = 0;
  bool has_long_function = false;
};

/// All that is known of a kernel before its tile is chosen.
struct Stages : Steps {
  explicit Stages(const Graph& graph);

  /// For each buffer that is never in memory, the step that computes it where it is read.
  std::vector<int> inlined;
  std::vector<Stage> stages;

  const Step& root_of(const Stage& stage) const { return steps[stage.root]; }
};

}  // namespace viewbridge::network::gpu
