#include "network/gpu/tile_choice.hpp"

#include <algorithm>

#include "network/gpu/scheduler.hpp"

namespace viewbridge::network::gpu {

Tile forced_tile;

namespace {

std::vector<Tile> tiles_to_try(bool has_rows) {
  if (forced_tile.rows != 0) return {forced_tile};
  std::vector<Tile> tiles{{1, 256, 8192, false}, {1, 128, 8192, true}};
  if (!has_rows) return tiles;
  for (const Index rows : {4, 8, 12, 16, 24, 32, 48, 64, 96, 128}) {
    tiles.push_back({rows, 128, rows < 128 ? 8192 : 4096, false});
    tiles.push_back({rows, 256, 16384, false});
    if (rows > 48) continue;
    tiles.push_back({rows, 128, 16384, false});
    tiles.push_back({rows, 256, 32768, false});
  }
  tiles.push_back({64, 64, 4096, false});
  // For long rows: several blocks to a processor, with the large values in scratch memory.
  for (const Index rows : {4, 8}) tiles.push_back({rows, 128, 8192, false, 24576});
  for (const Index rows : {4, 16, 64}) tiles.push_back({rows, rows < 64 ? 64 : 128, 8192, true});
  return tiles;
}

}  // namespace

TileChoice::TileChoice(const Stages& stages, const Machine& machine, bool has_rows)
    : processors_(machine.processors) {
  for (const Tile& tile : tiles_to_try(has_rows)) {
    const std::optional<Schedule> schedule = make_schedule(stages, tile, machine);
    if (!schedule) continue;
    std::vector<Launch> launches;
    for (const Turn& turn : schedule->turns) {
      if (tile.is_split || launches.empty()) launches.push_back({turn.parts, {}});
      launches.back().cost.busy += turn.cost.busy;
      launches.back().cost.alone += turn.cost.alone;
    }
    candidates_.push_back({tile, schedule->resident_blocks, std::move(launches)});
  }
  require(!candidates_.empty(),
          "expected at most 4 GiB of intermediate values for a row on a GPU, or for a model that "
          "runs whole, got more. Pass smaller inputs.");
}

double TileChoice::clocks(const Candidate& candidate, Index rows) const {
  constexpr double launch_clocks = 6000;
  double total = 0;
  for (const auto& [parts, cost] : candidate.launches) {
    const Index blocks = divide_up(divide_up(rows, candidate.tile.rows) * parts, processors_);
    const auto count = static_cast<double>(blocks);
    const auto together = static_cast<double>(std::min(blocks, candidate.resident_blocks));
    // Blocks fill each other's idle clocks, though never all of them.
    const double idle = std::max(cost.alone - cost.busy, 0.0);
    total += launch_clocks + count * (cost.busy + idle / together);
  }
  return total;
}

Tile TileChoice::best(Index rows, const std::vector<Tile>& at_hand) const {
  const auto time = [&](const Candidate& candidate) {
    const bool is_new = std::count(at_hand.begin(), at_hand.end(), candidate.tile) == 0;
    return clocks(candidate, rows) * (is_new ? 1.06 : 1);
  };
  const auto is_faster = [&](const Candidate& a, const Candidate& b) { return time(a) < time(b); };
  return std::min_element(candidates_.begin(), candidates_.end(), is_faster)->tile;
}

Index row_class(Index rows) {
  Index step = 1;
  while (rows > 64 * step) step *= 2;
  return round_up(rows, step);
}

}  // namespace viewbridge::network::gpu
