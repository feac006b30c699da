#include "network/gpu/patch.hpp"

#include <algorithm>
#include <cstring>
#include <limits>

namespace viewbridge::network::gpu {
namespace {

constexpr Index widest_read = 16;

/// The unrolled terms should have constant offsets, and outweigh the loop's own instructions.
void choose_depths(const Step& layer, const Tile& tile, Patch& patch) {
  const Index most = tile.chunk_bytes / patch.line_bytes;
  const Index sums = patch.packs * patch.columns * tile.lanes();
  const Index wanted = std::min({most, layer.depth, std::clamp<Index>(768 / sums, 4, 16)});
  const auto is_good = [&](Index count) { return layer.operands[0].along.repeats_after(count); };
  patch.unrolled = wanted;
  for (Index count = wanted, least_rest = layer.depth; 2 * count > wanted; --count) {
    if (!is_good(count) || layer.depth % count >= least_rest) continue;
    patch.unrolled = count;
    least_rest = layer.depth % count;
  }
  patch.chunk_depth =
      std::min(most / patch.unrolled * patch.unrolled, round_up(layer.depth, patch.unrolled));
}

/// A processor issues four warps' instructions in a clock. Shared memory delivers a word to each
/// thread of a warp in a clock, or two where neighbours read the same.
Cost cost_of(const Step& layer, const Tile& tile, const Machine& machine, const Patch& patch) {
  const Index words = size_of(layer.target.type) / 4;
  const bool has_squares = patch.down % 2 == 0 && patch.across % 2 == 0;
  const Index left_words = patch.packs * tile.lanes() * words;
  const Index right_words = patch.columns * words;
  const Index reads = divide_up(right_words, 4) + patch.packs * divide_up(tile.lanes() * words, 4);
  const Index deliveries = divide_up(left_words, patch.across % 2 == 0 ? 2 : 1) +
                           divide_up(right_words, has_squares || patch.across == 1 ? 2 : 1);
  const auto instructions = static_cast<double>(left_words * patch.columns + reads);
  const Index warps = divide_up(patch.down * patch.across, machine.warp_threads);
  const auto memory = std::max(1.25 * static_cast<double>(warps * deliveries),
                               static_cast<double>(patch.line_bytes) / 28);
  const double share = std::min(
      static_cast<double>(tile.threads) / static_cast<double>(4 * machine.warp_threads), 1.0);
  const auto turns = static_cast<double>(divide_up(warps, 4));
  // A warp stays with one of the four schedulers, and the same ones are idle in every block.
  const double term_busy = std::max(turns * instructions * share, memory);
  const double term_alone =
      std::max(turns * instructions, memory) * (1 + 0.3 / turns) + (tile.is_split ? 40 : 2);
  const double terms = static_cast<double>(layer.depth) + 4;  // the start and the end
  const auto chunks =
      static_cast<double>(divide_up(layer.depth * patch.line_bytes, tile.chunk_bytes));
  return {terms * term_busy + 70 * share * chunks, terms * term_alone + 180 * chunks + 300};
}

}  // namespace

Patch choose_patch(const Step& layer, const Tile& tile, const Machine& machine) {
  const Index size = size_of(layer.target.type);
  const Index all_packs = layer.count / layer.width * tile.rows / tile.lanes();
  const Index most_registers = std::min<Index>(65536 / tile.threads, 208);
  Patch best;
  double least = std::numeric_limits<double>::infinity();
  const auto consider = [&](Patch patch) {
    patch.line_bytes = round_up(patch.columns * patch.across * size, widest_read);
    if (patch.line_bytes * std::min<Index>(layer.depth, 4) > tile.chunk_bytes) return;
    patch.passes_down = divide_up(all_packs, patch.packs * patch.down);
    patch.passes_across = divide_up(layer.width, patch.columns * patch.across);
    patch.cost = cost_of(layer, tile, machine, patch);
    // The passes of a split tile run side by side.
    const auto passes = static_cast<double>(patch.passes());
    const double time = passes * patch.cost.busy + (tile.is_split ? 4 : passes) * patch.cost.alone;
    if (time >= least) return;
    least = time;
    best = patch;
  };
  Patch patch;
  for (patch.packs = 1; patch.packs <= std::min<Index>(all_packs, 4); ++patch.packs) {
    for (const Index columns : {1, 2, 4, 5, 6, 8, 10, 12, 16}) {
      const Index rows = patch.packs * tile.lanes();
      patch.columns = columns;
      patch.registers = (rows * columns + 2 * (rows + columns)) * size / 4 + 28;
      if (patch.registers > most_registers) continue;
      const Index most_down = round_up(divide_up(all_packs, patch.packs), 2);
      const Index most_across = divide_up(layer.width, columns);
      for (patch.down = 1; patch.down <= std::min(most_down, tile.threads);
           patch.down += patch.down < 4 ? 1 : 2) {
        const Index room =
            std::min(tile.threads / patch.down, tile.chunk_bytes / 4 / (columns * size));
        patch.across = divide_up(most_across, divide_up(most_across, room));
        if (patch.across % 2 != 0 && patch.across < room) {
          consider(patch);
          ++patch.across;
        }
        consider(patch);
      }
    }
  }
  choose_depths(layer, tile, best);
  return best;
}

Bytes pack_weights(const Step& layer, const Patch& patch) {
  const Access& weights = layer.operands[1];
  const Index size = size_of(weights.type);
  const Index together = widest_read / size;
  Indices terms;
  for (Index k = 0; k < layer.depth; ++k) terms.push_back(weights.along(k) * size);
  Bytes packed(patch.passes_across * layer.depth * patch.line_bytes);
  for (Index n = 0; n < layer.width; ++n) {
    const Index pass = n / (patch.columns * patch.across);
    const Index column = n / patch.across % patch.columns;
    const Index first = column / together * together;
    const Index in_line = first * patch.across +
                          n % patch.across * std::min(together, patch.columns - first) +
                          (column - first);
    const std::byte* from = weights.constant->data() + weights.map(n) * size;
    std::byte* to = packed.data() + pass * layer.depth * patch.line_bytes + in_line * size;
    for (Index k = 0; k < layer.depth; ++k) {
      std::memcpy(to + k * patch.line_bytes, from + terms[k], size);
    }
  }
  return packed;
}

}  // namespace viewbridge::network::gpu
