// Chooses a tile for a number of rows, by estimates. Timing the tiles would make the host wait.
#pragma once

#include "network/gpu/schedule.hpp"

namespace viewbridge::network::gpu {

class TileChoice {
 public:
  /// A model that runs whole has one row.
  TileChoice(const Stages& stages, const Machine& machine, bool has_rows);

  /// One of those `at_hand`, unless another is so much faster that it is worth compiling.
  Tile best(Index rows, const std::vector<Tile>& at_hand) const;

 private:
  struct Launch {
    Index parts;
    Cost cost;
  };

  struct Candidate {
    Tile tile;
    Index resident_blocks;
    std::vector<Launch> launches;
  };

  double clocks(const Candidate& candidate, Index rows) const;

  Index processors_;
  std::vector<Candidate> candidates_;
};

/// The largest number of rows that gets the same tile. There are 32 to each power of two.
Index row_class(Index rows);

/// If it has rows, it is the only one. Tests and sweeps set it before a model's first call.
extern Tile forced_tile;

}  // namespace viewbridge::network::gpu
