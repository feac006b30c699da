// What a GPU offers, and the shapes in which a kernel can use it. No choice here changes a bit.
#pragma once

#include <tuple>

#include "network/graph/shapes.hpp"

namespace viewbridge::network::gpu {

/// The defaults are an H100's.
struct Machine {
  Index processors = 132;
  Index shared_bytes_per_block = Index{227} << 10;
  Index shared_bytes_per_processor = Index{228} << 10;
  /// It bears only on estimates of time.
  Index warp_threads = 32;
};

struct Tile {
  /// That go through the network together: 1, or a multiple of 4.
  Index rows = 0;
  Index threads = 0;
  /// The most weights that are brought into shared memory at a time.
  Index chunk_bytes = 0;
  /// Whether each stage is a launch, in which many blocks share a tile. Otherwise one block takes
  /// the tile through all the stages.
  bool is_split = false;
  /// Of a block, or 0 for all that there is. With less, more blocks work side by side.
  Index most_shared_bytes = 0;

  /// The rows that a thread can read at once.
  Index lanes() const { return rows < 4 ? 1 : 4; }
  /// Between two elements in shared memory. An odd number of packs spreads them over the banks.
  Index shared_pitch() const { return rows >= 16 && rows % 8 == 0 ? rows + 4 : rows; }

  auto key() const { return std::tie(rows, threads, chunk_bytes, is_split, most_shared_bytes); }
  bool operator==(const Tile& other) const { return key() == other.key(); }
};

inline constexpr Index feed_slots = 3;
/// For the counters that follow the slots.
inline constexpr Index feed_spare_bytes = 32;

/// An estimate for one block, in clocks of a processor.
struct Cost {
  /// For which it keeps other blocks from working.
  double busy = 0;
  /// From its start to its end, if it has the processor to itself.
  double alone = 0;
};

constexpr Index divide_up(Index a, Index b) { return (a + b - 1) / b; }
constexpr Index round_up(Index a, Index b) { return divide_up(a, b) * b; }

}  // namespace viewbridge::network::gpu
