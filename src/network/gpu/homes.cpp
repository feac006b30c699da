#include "network/gpu/homes.hpp"

#include <algorithm>
#include <map>

namespace viewbridge::network::gpu {
namespace {

/// Takes the first gap that fits.
class Heap {
 public:
  explicit Heap(Index first) : gaps_{{first, INT64_MAX}}, size_(first) {}

  Index allocate(Index bytes) {
    const auto gap = std::find_if(gaps_.begin(), gaps_.end(), [&](const auto& free) {
      return free.second - free.first >= bytes;
    });
    const auto [first, end] = *gap;
    gaps_.erase(gap);
    if (first + bytes != end) gaps_.emplace(first + bytes, end);
    size_ = std::max(size_, first + bytes);
    return first;
  }

  void release(const Home& home) {
    Index end = home.first + home.bytes;
    if (auto after = gaps_.extract(end)) end = after.mapped();
    const auto next = gaps_.lower_bound(home.first);
    const bool joins = next != gaps_.begin() && std::prev(next)->second == home.first;
    gaps_[joins ? std::prev(next)->first : home.first] = end;
  }

  Index size() const { return size_; }

 private:
  std::map<Index, Index> gaps_;
  Index size_;
};

/// For each buffer, how many times stages write or read it.
std::vector<int> count_uses(const Stages& stages) {
  std::vector<int> uses(stages.buffers.size());
  for (const Stage& stage : stages.stages) {
    for (const int buffer : stage.reads) ++uses[buffer];
    const int written = stages.root_of(stage).target.buffer;
    if (written != nothing) ++uses[written];
  }
  return uses;
}

/// Buffers of up to `most_bytes` a row are shared. Gives the size of the largest of those.
Index lay_out(const Stages& stages, Index most_bytes, Schedule& schedule) {
  const Tile& tile = schedule.tile;
  std::vector<int> uses = count_uses(stages);
  Heap shared(feed_slots * schedule.slot_bytes + feed_spare_bytes);
  Heap scratch(0);
  schedule.homes.assign(stages.buffers.size(), {});
  Index largest = 0;
  const auto end_use = [&](int buffer) {
    const Home& home = schedule.homes[buffer];
    if (--uses[buffer] == 0) (home.is_shared ? shared : scratch).release(home);
  };
  for (std::size_t which = 0; which < stages.stages.size(); ++which) {
    const Stage& stage = stages.stages[which];
    Turn& turn = schedule.turns[which];
    // After a layer's only pass, all its sums are in registers and its left operand is spent.
    const int left =
        stage.layer != nothing ? stages.steps[stage.layer].operands[0].buffer : nothing;
    const bool ends_early =
        left != nothing && !tile.is_split && turn.patch.passes() == 1 && uses[left] == 1;
    if (ends_early) end_use(left);
    const int written = stages.root_of(stage).target.buffer;
    if (written != nothing && schedule.homes[written].bytes == 0) {
      const Index bytes = stages.buffers[written].count * size_of(stages.buffers[written].type);
      Home& home = schedule.homes[written];
      home.is_shared = bytes <= most_bytes;
      home.bytes = home.is_shared ? round_up(bytes * tile.shared_pitch(), 16)
                                  : round_up(bytes * tile.rows, 128);
      home.first = (home.is_shared ? shared : scratch).allocate(home.bytes);
      if (home.is_shared) largest = std::max(largest, bytes);
    }
    turn.overwrites_left = ends_early && schedule.homes[written].overlaps(schedule.homes[left]);
    for (const int buffer : stage.reads) {
      if (!ends_early || buffer != left) end_use(buffer);
    }
    if (written != nothing) end_use(written);
  }
  schedule.shared_bytes = shared.size();
  schedule.scratch_bytes = scratch.size();
  return largest;
}

}  // namespace

void assign_homes(const Stages& stages, Index most_shared_bytes, Schedule& schedule) {
  Index most_bytes = schedule.tile.is_split ? 0 : most_shared_bytes / schedule.tile.rows;
  while (true) {
    const Index largest = lay_out(stages, most_bytes, schedule);
    if (schedule.shared_bytes <= most_shared_bytes || largest == 0) return;
    most_bytes = largest * 7 / 8;
  }
}

}  // namespace viewbridge::network::gpu
