#include "network/gpu/stages.hpp"

#include <algorithm>
#include <map>

namespace viewbridge::network::gpu {
namespace {

constexpr Index most_stage_instructions = 400;
/// The end of a layer is compiled once for each sum of a thread.
constexpr Index most_layer_instructions = 100;
/// Few threads take part in a reduction, so its terms should be ready.
constexpr Index most_term_instructions = 12;

Index instructions_of(const Step& step) {
  if (step.action == Action::load || step.action == Action::store) return 14;
  if (step.action != Action::map || bits_of_exact_inverse(step)) return 2;
  const Function function = step.function;
  const Index factor = step.target.type == Type::float32 ? 1 : 2;
  if (function == Function::sqrt || function == Function::divide) return 10 * factor;
  const bool is_long =
      function <= Function::cos || function == Function::pow || function == Function::remainder;
  return (is_long ? 30 : 2) * factor;
}

bool is_pointwise(Action action) {
  return action == Action::copy || action == Action::convert || action == Action::map;
}

/// Goes from the last step to the first, so a buffer's readers have their stages before its writer.
class Fuser {
 public:
  explicit Fuser(Stages& result)
      : result_(result), readers_(result.buffers.size()), writers_(result.buffers.size()) {
    for (const Step& step : result.steps) {
      if (step.target.buffer != nothing) ++writers_[step.target.buffer];
    }
  }

  void run() {
    for (int id = static_cast<int>(result_.steps.size()); id-- > 0;) take(id);
    for (Stage& stage : result_.stages) {
      const auto is_inlined = [&](int buffer) { return result_.inlined[buffer] != nothing; };
      stage.reads.erase(std::remove_if(stage.reads.begin(), stage.reads.end(), is_inlined),
                        stage.reads.end());
    }
    std::reverse(result_.stages.begin(), result_.stages.end());
  }

 private:
  /// A path names the chain of index maps from a stage's element to a buffer's. 0 is the identity.
  struct Readers {
    int stage = nothing;
    int path = 0;
    /// Whether one stage reads each element at most once, and in one way.
    bool are_alike = true;
  };

  void take(int id) {
    const Step& step = result_.steps[id];
    const int buffer = step.target.buffer;
    Readers place{static_cast<int>(result_.stages.size()), 0, true};
    if (buffer != nothing && can_inline(step)) {
      place = readers_[buffer];
      result_.inlined[buffer] = id;
    } else {
      result_.stages.emplace_back().root = id;
    }
    Stage& stage = result_.stages[place.stage];
    stage.instructions += instructions_of(step);
    if (step.action == Action::map && instructions_of(step) >= 10) stage.has_long_function = true;
    if (step.action == Action::layer) stage.layer = id;
    if (step.action == Action::load || step.action == Action::store) stage.field = step.position;
    for (const Access& operand : step.operands) {
      if (operand.buffer == nothing) continue;
      stage.reads.push_back(operand.buffer);
      note_reader(step, operand, place);
    }
  }

  bool can_inline(const Step& step) const {
    const Readers& readers = readers_[step.target.buffer];
    if (readers.stage == nothing || !readers.are_alike || writers_[step.target.buffer] != 1 ||
        !step.target.map.is_identity(result_.buffers[step.target.buffer].count)) {
      return false;
    }
    const Stage& stage = result_.stages[readers.stage];
    const Action root = result_.root_of(stage).action;
    const Index instructions = stage.instructions + instructions_of(step);
    if (is_pointwise(step.action)) {
      return instructions <= (stage.layer != nothing ? most_layer_instructions
                              : root == Action::reduce || root == Action::scan
                                  ? most_term_instructions
                                  : most_stage_instructions);
    }
    // A load never joins a store, since an output may be an input too. Layers and fields stay
    // apart because each wants its own order of threads.
    if (!is_pointwise(root) || readers.path != 0 || stage.layer != nothing) return false;
    // A long function has branches, past which the next loads could not start.
    if (step.action == Action::load) return !stage.has_long_function;
    return step.action == Action::layer && instructions <= most_layer_instructions;
  }

  void note_reader(const Step& step, const Access& operand, Readers place) {
    const Index count = result_.buffers[operand.buffer].count;
    const bool has_terms = step.action == Action::reduce || step.action == Action::scan;
    place.are_alike = (is_pointwise(step.action) || step.action == Action::store || has_terms) &&
                      step.count * step.depth <= count;
    if (place.are_alike && (has_terms || !operand.map.is_identity(count))) {
      place.path = paths_.try_emplace({place.path, operand.map}, paths_.size() + 1).first->second;
    }
    Readers& readers = readers_[operand.buffer];
    if (readers.stage == nothing) readers = place;
    readers.are_alike = readers.are_alike && place.are_alike && readers.stage == place.stage &&
                        readers.path == place.path;
  }

  Stages& result_;
  std::vector<Readers> readers_;
  std::vector<int> writers_;
  std::map<std::pair<int, IndexMap>, int> paths_;
};

}  // namespace

Stages::Stages(const Graph& graph) : Steps(steps_of(graph)), inlined(buffers.size(), nothing) {
  Fuser(*this).run();
}

}  // namespace viewbridge::network::gpu
