#include "network/gpu/scheduler.hpp"

#include <algorithm>
#include <map>

#include "network/gpu/homes.hpp"

namespace viewbridge::network::gpu {
namespace {

/// Indices within a tile have 32 bits.
constexpr Index most_tile_elements = Index{1} << 30;
constexpr Index most_tile_bytes = Index{1} << 32;
/// In a split stage without a layer.
constexpr Index items_per_thread = 4;

/// What the stages since the last barrier have touched.
class Hazards {
 public:
  explicit Hazards(const std::vector<Home>& homes) : homes_(homes) {}

  /// The call's arrays count as one buffer, which is `nothing`.
  bool meets(int buffer, bool writes) const {
    constexpr std::size_t most_uses = 64;  // to keep the search short
    const auto is_hazard = [&](const Use& use) {
      // The writers of one buffer have a part each.
      if (use.buffer == buffer) return use.writes != writes;
      return (use.writes || writes) && buffer != nothing && use.buffer != nothing &&
             homes_[buffer].overlaps(homes_[use.buffer]);
    };
    return uses_.size() > most_uses || std::any_of(uses_.begin(), uses_.end(), is_hazard);
  }
  void note(int buffer, bool writes) { uses_.push_back({buffer, writes}); }
  void clear() { uses_.clear(); }

 private:
  struct Use {
    int buffer;
    bool writes;
  };

  const std::vector<Home>& homes_;
  std::vector<Use> uses_;
};

void place_barriers(const Stages& stages, Schedule& schedule) {
  Hazards hazards(schedule.homes);
  for (std::size_t which = 0; which < stages.stages.size(); ++which) {
    const Stage& stage = stages.stages[which];
    const Step& root = stages.root_of(stage);
    bool& waits = schedule.turns[which].waits;
    if (stage.layer != nothing) {
      // A layer has a barrier of its own, before which it reads only its start.
      const int start = stages.steps[stage.layer].operands[2].buffer;
      waits = start != nothing && hazards.meets(start, false);
    } else {
      const auto is_unready = [&](int buffer) { return hazards.meets(buffer, false); };
      waits = hazards.meets(root.target.buffer, true) ||
              std::any_of(stage.reads.begin(), stage.reads.end(), is_unready);
    }
    if (waits || stage.layer != nothing) hazards.clear();
    for (const int buffer : stage.reads) hazards.note(buffer, false);
    if (stage.field != nothing && root.action != Action::store) hazards.note(nothing, false);
    hazards.note(root.target.buffer, true);
  }
}

void estimate(const Stages& stages, const Stage& stage, const Schedule& schedule,
              const Machine& machine, Turn& turn) {
  const Tile& tile = schedule.tile;
  const Step& root = stages.root_of(stage);
  const auto is_far = [&](int buffer) {
    return buffer == nothing || !schedule.homes[buffer].is_shared;
  };
  const Index far_reads = std::count_if(stage.reads.begin(), stage.reads.end(), is_far) +
                          (stage.field != nothing && root.action != Action::store ? 1 : 0);
  const Index terms = stage.layer != nothing || root.action == Action::lookup ? 1 : root.depth;
  const Index lanes = stage.layer != nothing ? tile.lanes() : lanes_of(root, tile);
  const Index items = root.count * tile.rows / lanes;
  if (tile.is_split) {
    turn.parts = stage.layer != nothing
                     ? turn.patch.passes()
                     : divide_up(items, tile.threads * (terms == 1 ? items_per_thread : 1));
  }
  const auto real = [](Index number) { return static_cast<double>(number); };
  const Index share = divide_up(items, turn.parts);
  const double instructions = real(terms * (stage.instructions * lanes + (terms == 1 ? 6 : 0)));
  const double far_bytes = real(share * lanes * size_of(root.target.type)) *
                           real(far_reads + (is_far(root.target.buffer) ? 1 : 0));
  // Other blocks compute while these bytes move.
  const double busy =
      std::max(real(divide_up(share, machine.warp_threads)) * instructions / 4, far_bytes / 40);
  const double moving = far_bytes / 12;
  const Index rounds = divide_up(share, tile.threads);
  const double waiting =
      real(divide_up(rounds * terms, 4)) * (far_reads != 0 ? (terms == 1 ? 400 : 150) : 40);
  // A warp by itself issues an instruction about every third clock.
  turn.cost = {busy, std::max({busy, moving, 3 * real(rounds) * instructions}) + waiting +
                         (stage.layer != nothing ? 0 : 150)};
  if (stage.layer == nothing) return;
  const Step& layer = stages.steps[stage.layer];
  const double passes = real(turn.patch.passes() / turn.parts);
  const bool has_far_left = !tile.is_split && is_far(layer.operands[0].buffer);
  turn.cost.busy += passes * turn.patch.cost.busy;
  turn.cost.alone += passes * (turn.patch.cost.alone + (has_far_left ? 25 * real(layer.depth) : 0));
}

/// Gives the registers that a thread needs.
Index choose_patches(const Stages& stages, const Machine& machine, Schedule& schedule) {
  std::map<std::tuple<Type, Index, Index, Index, IndexMap>, Patch> known;
  Index registers = 64;
  for (std::size_t which = 0; which < stages.stages.size(); ++which) {
    if (stages.stages[which].layer == nothing) continue;
    const Step& layer = stages.steps[stages.stages[which].layer];
    const auto [entry, is_new] = known.try_emplace(
        {layer.target.type, layer.count, layer.width, layer.depth, layer.operands[0].along});
    if (is_new) entry->second = choose_patch(layer, schedule.tile, machine);
    const Patch& patch = schedule.turns[which].patch = entry->second;
    schedule.slot_bytes =
        std::max(schedule.slot_bytes, std::min(patch.chunk_depth, layer.depth) * patch.line_bytes);
    registers = std::max(registers, round_up(patch.registers, 8));
  }
  return registers;
}

}  // namespace

std::optional<Schedule> make_schedule(const Stages& stages, const Tile& tile,
                                      const Machine& machine) {
  const auto is_too_long = [&](const Step& step) {
    return step.count * tile.rows > most_tile_elements;
  };
  if (std::any_of(stages.steps.begin(), stages.steps.end(), is_too_long)) return std::nullopt;
  Schedule schedule{tile, {}, std::vector<Turn>(stages.stages.size())};
  const Index registers = choose_patches(stages, machine, schedule);
  const Index wanted = tile.most_shared_bytes;
  assign_homes(stages, wanted != 0 ? wanted : machine.shared_bytes_per_block, schedule);
  if (schedule.shared_bytes > machine.shared_bytes_per_block ||
      schedule.scratch_bytes > most_tile_bytes) {
    return std::nullopt;
  }
  constexpr Index reserved_shared_bytes = 1024;
  schedule.resident_blocks = std::max<Index>(
      std::min(machine.shared_bytes_per_processor / (schedule.shared_bytes + reserved_shared_bytes),
               65536 / (registers * tile.threads)),
      1);
  if (!tile.is_split) place_barriers(stages, schedule);
  for (std::size_t which = 0; which < stages.stages.size(); ++which) {
    estimate(stages, stages.stages[which], schedule, machine, schedule.turns[which]);
  }
  return schedule;
}

}  // namespace viewbridge::network::gpu
