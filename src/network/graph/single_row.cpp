// A graph of one row can be run for each row in turn, whatever it does. What remains is to find
// where the outputs have their rows, and to notice a graph that was meant to combine them.
#include <algorithm>
#include <set>
#include <utility>

#include "network/graph/rows.hpp"
#include "network/graph/shapes.hpp"

namespace viewbridge::network {
namespace {

/// What is known of the row in one value.
struct Trace {
  bool has_row = false;
  /// It comes from a choice among the rows, such as x[0].
  bool is_picked = false;
  /// The row's own axis, of extent 1.
  int axis = no_axis;
  /// Without one, each axis that it may be merged into, and how much of that axis is inside it.
  /// A reshape from (4, 1, 6) to (4, 6) may stand for one to (4 * rows, 6) or to (4, rows * 6).
  std::set<std::pair<int, Index>> merged;

  void leave_merged(int left) {
    merged.erase(merged.lower_bound({left, 0}), merged.lower_bound({left + 1, 0}));
  }
};

/// The axis of extent 1 that has `after` elements after it, and the most like `ones_before`.
int own_axis_in(const Shape& shape, Index after, int ones_before) {
  const auto rank = static_cast<int>(shape.size());
  int found = no_axis;
  for (int candidate = 0; candidate < rank && ones_before >= 0; ++candidate) {
    if (shape[candidate] != 1 || count_of(shape, candidate, rank) != after) continue;
    found = candidate;
    --ones_before;
  }
  return found;
}

Trace after_reshape(Trace trace, const Shape& from, const Shape& to) {
  int ones_before = 0;
  while (ones_before < trace.axis && from[trace.axis - 1 - ones_before] == 1) ++ones_before;
  auto places = std::exchange(trace.merged, {});
  if (trace.axis != no_axis) places = {{std::exchange(trace.axis, no_axis), 1}};
  const auto rank = static_cast<int>(to.size());
  for (const auto& [source, inside] : places) {
    const Index after = inside * count_of(from, source + 1, static_cast<int>(from.size()));
    if (trace.axis == no_axis) trace.axis = own_axis_in(to, after, ones_before);
    for (int axis = 0; axis < rank; ++axis) {
      const Index step = count_of(to, axis + 1, rank);
      if (after == 0 || step == 0) continue;  // an empty value has no row in it
      if (after % step == 0 && step * to[axis] % after == 0)
        trace.merged.emplace(axis, after / step);
    }
  }
  if (trace.axis != no_axis) trace.merged.clear();
  return trace;
}

/// A row axis that is dropped leaves no trace, since code for one sample starts that way.
Trace after_arrange(Trace trace, const Indices& sources) {
  const auto moved = [&](int axis) {
    const auto found = std::find(sources.begin(), sources.end(), axis);
    return found == sources.end() ? no_axis : static_cast<int>(found - sources.begin());
  };
  if (trace.axis != no_axis) trace.axis = moved(trace.axis);
  for (const auto& [axis, inside] : std::exchange(trace.merged, {})) {
    if (moved(axis) != no_axis) trace.merged.emplace(moved(axis), inside);
  }
  return trace;
}

class SingleRow {
 public:
  SingleRow(const Graph& graph, const std::vector<int>& input_axes) : graph_(graph) {
    for (const int axis : input_axes) traces_.push_back({axis != no_axis, false, axis, {}});
    while (traces_.size() < graph.nodes.size()) {
      const Node& node = graph.nodes[traces_.size()];
      traces_.push_back(follow(node));
      expect(traces_.back().axis == no_axis || node.shape[traces_.back().axis] == 1);
    }
  }

  bool is_independent() const { return is_independent_; }
  const Trace& trace(Id id) const { return traces_[id]; }

 private:
  void expect(bool is_so) { is_independent_ = is_independent_ && is_so; }

  Trace follow(const Node& node) {
    Trace trace;
    for (std::size_t place = 0; place < node.operands.size(); ++place) {
      if (traces_[node.operands[place]].has_row) join(trace, contribution(node, place));
    }
    if (!trace.has_row) return trace;
    if (node.primitive == Primitive::reshape)
      return after_reshape(trace, graph_.operand(node, 0).shape, node.shape);
    if (node.primitive == Primitive::arrange) return after_arrange(trace, node.indices);
    return node.primitive == Primitive::gather ? after_gather(trace, node) : trace;
  }

  bool have_rows(const Node& node, std::size_t count) const {
    return std::all_of(node.operands.data(), node.operands.data() + count,
                       [&](Id id) { return traces_[id].has_row; });
  }

  /// The trace of an operand, less the axis along which the node combines its elements.
  Trace contribution(const Node& node, std::size_t place) {
    Trace trace = traces_[node.operands[place]];
    const int combined = axis_combined(node, place);
    if (combined == no_axis) return trace;
    const bool was_merged = !trace.merged.empty();
    trace.leave_merged(combined);
    // Weights or indices for the elements of one row would not fit those of several.
    const bool fits_any_rows = node.primitive == Primitive::product
                                   ? have_rows(node, 2)
                                   : node.primitive != Primitive::lookup;
    expect(trace.axis != combined && !(was_merged && trace.merged.empty() && fits_any_rows));
    return trace;
  }

  void join(Trace& trace, const Trace& other) {
    if (!trace.has_row) {
      trace = other;
      return;
    }
    expect(trace.is_picked == other.is_picked &&
           (trace.axis == other.axis || trace.axis == no_axis || other.axis == no_axis));
    trace.axis = std::max(trace.axis, other.axis);
    trace.merged.insert(other.merged.begin(), other.merged.end());
    if (trace.axis != no_axis) trace.merged.clear();
  }

  Trace after_gather(Trace trace, const Node& node) {
    if (trace.axis == node.axis && node.operands.size() == 1) {
      trace.is_picked = true;
    } else if (trace.axis == node.axis) {
      // Several batches may be joined and split again. A row of padding has neighbours.
      expect(have_rows(node, node.operands.size()));
      trace.axis = no_axis;
    } else if (trace.merged.lower_bound({node.axis, 0}) !=
               trace.merged.lower_bound({node.axis + 1, 0})) {
      trace.merged.clear();  // as in an assignment to a slice, which works on flattened values
    }
    return trace;
  }

  const Graph& graph_;
  std::vector<Trace> traces_;
  bool is_independent_ = true;
};

}  // namespace

std::optional<std::vector<int>> follow_single_row(const Graph& graph,
                                                  const std::vector<int>& input_axes,
                                                  std::size_t output_count) {
  const SingleRow row(graph, input_axes);
  if (!row.is_independent()) return std::nullopt;
  std::vector<int> axes;
  for (const Id id : graph.outputs) {
    const Trace& trace = row.trace(id);
    if (trace.is_picked && trace.axis != no_axis) return std::nullopt;
    if (axes.size() == output_count) continue;
    const Shape& shape = graph.nodes[id].shape;
    const auto first_one = std::find(shape.begin(), shape.end(), 1);
    if (first_one == shape.end()) return std::nullopt;
    axes.push_back(trace.axis != no_axis ? trace.axis
                                         : static_cast<int>(first_one - shape.begin()));
  }
  return axes;
}

}  // namespace viewbridge::network
