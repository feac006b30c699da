// How the threads of a block share the sums of a layer.
#pragma once

#include "network/gpu/steps.hpp"
#include "network/gpu/tile.hpp"

namespace viewbridge::network::gpu {

/// A layer's sums are a matrix, with a pack of rows for each i going down, and the n going across.
/// A pass covers a part of that matrix, of which each thread has an interleaved patch.
struct Patch {
  /// Of one thread.
  Index packs = 1;
  Index columns = 1;
  /// Threads.
  Index down = 1;
  Index across = 1;
  /// The terms whose weights make a chunk, and the terms in one turn of the inner loop.
  Index chunk_depth = 1;
  Index unrolled = 1;

  Index passes_down = 1;
  Index passes_across = 1;
  /// Of the weights of one term in one pass.
  Index line_bytes = 0;
  Index registers = 0;
  /// Of one pass.
  Cost cost;

  Index passes() const { return passes_down * passes_across; }
};

Patch choose_patch(const Step& layer, const Tile& tile, const Machine& machine);

/// For each pass across, a line for each term. A line has each thread's first few weights, which it
/// reads at once, then each thread's next few, and so on.
Bytes pack_weights(const Step& layer, const Patch& patch);

}  // namespace viewbridge::network::gpu
