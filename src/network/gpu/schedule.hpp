// For one tile: where each buffer is, how the threads share each stage, and where they must meet.
#pragma once

#include <vector>

#include "network/gpu/patch.hpp"
#include "network/gpu/stages.hpp"

namespace viewbridge::network::gpu {

/// In a block's shared memory, or in its tile's share of a scratch allocation.
struct Home {
  bool is_shared = false;
  Index first = 0;
  Index bytes = 0;

  bool overlaps(const Home& other) const {
    return is_shared == other.is_shared && first < other.first + other.bytes &&
           other.first < first + bytes;
  }
};

struct Turn {
  /// Of a layer.
  Patch patch;
  /// Whether a layer's result may lie where its left operand does.
  bool overwrites_left = false;
  /// Whether the block's threads meet first.
  bool waits = false;
  /// The blocks that share a tile.
  Index parts = 1;
  /// Of one of those.
  Cost cost;
};

struct Schedule {
  Tile tile;
  std::vector<Home> homes;  // of each buffer
  std::vector<Turn> turns;  // of each stage
  Index slot_bytes = 0;
  Index shared_bytes = 0;
  Index scratch_bytes = 0;
  /// That fit on a processor at once.
  Index resident_blocks = 1;
};

/// The rows that a thread takes at a time in a stage that has no layer.
inline Index lanes_of(const Step& root, const Tile& tile) {
  return 2 * root.count * tile.rows / tile.lanes() >= tile.threads ? tile.lanes() : 1;
}

}  // namespace viewbridge::network::gpu
