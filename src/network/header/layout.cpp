// A buffer's place is free again after the last step that uses it.
#include <algorithm>
#include <map>

#include "network/header/routine.hpp"

namespace viewbridge::network::header {
namespace {

/// Takes the first gap that is large enough.
class Shelf {
 public:
  Index take(Index count) {
    const Index unit = count < 16 ? 4 : 16;  // for a GPU's loads, or a CPU's vectors
    const auto aligned = [&](Index number) { return (number + unit - 1) / unit * unit; };
    const Index size = aligned(std::max<Index>(count, 1));
    Index first = 0;
    for (const auto& [start, end] : taken_) {
      if (start - first >= size) break;
      first = aligned(end);
    }
    taken_[first] = first + size;
    size_ = std::max(size_, first + size);
    return first;
  }

  void give_back(Index first) { taken_.erase(first); }
  Index size() const { return size_; }

 private:
  std::map<Index, Index> taken_;
  Index size_ = 0;
};

/// What the repeated steps need of the earlier ones lasts to the end.
std::vector<std::size_t> last_uses(const Routine& routine) {
  std::vector<std::size_t> last(routine.buffers.size());
  std::vector<bool> is_made_once(routine.buffers.size());
  for (std::size_t at = 0; at < routine.steps.size(); ++at) {
    const bool is_repeated = at >= routine.first_repeated;
    for (const Operand& operand : routine.steps[at].operands) {
      if (operand.buffer == in_weights) continue;
      if (!is_repeated) is_made_once[operand.buffer] = true;
      last[operand.buffer] =
          is_repeated && is_made_once[operand.buffer] ? routine.steps.size() : at;
    }
  }
  return last;
}

/// Whether the step reads each element of `buffer` only to compute the one in the same place.
bool may_overwrite(const Routine& routine, const Step& step, int buffer) {
  const auto is_in_step = [&](const Operand& operand) {
    return operand.buffer != buffer || (operand.offset == 0 && operand.pattern.empty());
  };
  return step.is_pointwise &&
         routine.buffers[buffer].count == routine.buffers[step.operands[0].buffer].count &&
         std::all_of(step.operands.begin(), step.operands.end(), is_in_step);
}

}  // namespace

MemoryCounts lay_out(Routine& routine) {
  constexpr Index unplaced = -1;
  const std::vector<std::size_t> last = last_uses(routine);
  Indices places(routine.buffers.size(), unplaced);
  std::array<Shelf, 3> shelves;
  const auto shelf_of = [&](int buffer) -> Shelf& {
    return shelves[static_cast<int>(routine.buffers[buffer].type)];
  };
  for (std::size_t at = 0; at < routine.steps.size(); ++at) {
    Step& step = routine.steps[at];
    std::vector<int> ending;
    for (const Operand& operand : step.operands) {
      const int buffer = operand.buffer;
      const bool ends = buffer != in_weights && last[buffer] == at;
      if (ends && std::count(ending.begin(), ending.end(), buffer) == 0) ending.push_back(buffer);
    }
    const int result = step.operands[0].buffer;
    if (result != in_weights && places[result] == unplaced) {
      const auto replaced = std::find_if(ending.begin(), ending.end(), [&](int buffer) {
        return buffer != result && may_overwrite(routine, step, buffer);
      });
      if (replaced == ending.end()) {
        places[result] = shelf_of(result).take(routine.buffers[result].count);
      } else {
        places[result] = places[*replaced];
        ending.erase(replaced);
      }
    }
    for (Operand& operand : step.operands) {
      if (operand.buffer != in_weights) operand.offset += places[operand.buffer];
    }
    for (const int buffer : ending) shelf_of(buffer).give_back(places[buffer]);
  }
  return {shelves[0].size(), shelves[1].size(), shelves[2].size()};
}

}  // namespace viewbridge::network::header
