#include "network/programs.hpp"

#include <algorithm>

#include "network/graph/shapes.hpp"

namespace viewbridge::network {
namespace {

constexpr std::size_t most_recent = 16;

}  // namespace

Programs::Programs(SharedSource source, const cpu::Kernels& kernels)
    : source_(std::move(source)),
      signature_(source_->signature),
      kernels_(kernels),
      has_rows_(source_->has_rows()) {
  if (source_->usual) usual_ = program_of({source_, &*source_->usual}, has_rows_);
}

/// Nothing where the inputs disagree, but may still suit the model as a whole.
std::optional<Index> Programs::count_rows(const std::vector<Input>& inputs) const {
  const Input* first = nullptr;
  Index rows = 1;
  for (std::size_t which = 0; which < inputs.size(); ++which) {
    const Parameter& parameter = signature_.inputs[which];
    if (parameter.row_axis == no_axis || inputs[which].is_scalar) continue;
    const Index extent = inputs[which].array.extents[parameter.row_axis];
    if (extent == 1 && source_->may_be_scalar[which]) continue;
    if (first == nullptr) {
      first = &inputs[which];
      rows = extent;
    } else if (extent != rows) {
      if (source_->lower) return std::nullopt;
      const std::size_t other = first - inputs.data();
      refuse(mention("input", which, parameter) + ": expected " + std::to_string(rows) +
             " rows, as " + mention("input", other, signature_.inputs[other]) + " has, got " +
             std::to_string(extent) + ".");
    }
  }
  return rows;
}

Programs::Choice Programs::choose(const std::vector<Input>& inputs, Indices& key) {
  const std::optional<Index> rows = has_rows_ ? count_rows(inputs) : std::nullopt;
  const bool is_usual = usual_ && rows.has_value() == has_rows_;
  std::shared_ptr<const Program> program = is_usual ? usual_ : find(inputs, rows.has_value(), key);
  if (!program) program = find(inputs, false, key);
  const Index count = program->is_by_row ? rows.value_or(1) : 1;
  return {std::move(program), count};
}

std::shared_ptr<const Program> Programs::find(const std::vector<Input>& inputs, bool by_row,
                                              Indices& key) {
  key.clear();
  for (std::size_t which = 0; which < inputs.size(); ++which) {
    for (int axis = 0; axis < inputs[which].array.rank; ++axis) {
      const bool is_row = by_row && axis == signature_.inputs[which].row_axis;
      key.push_back(is_row ? VB_ANY : inputs[which].array.extents[axis]);
    }
  }
  const std::lock_guard lock(mutex_);
  auto found = std::find_if(recent_.begin(), recent_.end(),
                            [&](const Entry& entry) { return entry.key == key; });
  if (found == recent_.end()) {
    Entry entry{key, compile(inputs, by_row)};
    if (recent_.size() == most_recent) recent_.pop_back();
    found = recent_.insert(recent_.end(), std::move(entry));
  }
  std::rotate(recent_.begin(), found, found + 1);
  return recent_[0].program;
}

/// Null where the rows are not independent after all, at these extents.
std::shared_ptr<const Program> Programs::compile(const std::vector<Input>& inputs,
                                                 bool by_row) const {
  std::vector<Shape> shapes;
  for (const Input& input : inputs)
    shapes.emplace_back(input.array.extents, input.array.extents + input.array.rank);
  std::optional<Graph> graph = source_->lower(shapes, by_row);
  return graph ? program_of(std::make_shared<Graph>(std::move(*graph)), by_row) : nullptr;
}

std::shared_ptr<const Program> Programs::program_of(std::shared_ptr<const Graph> graph,
                                                    bool by_row) const {
  for (const Id output : graph->outputs) {
    require(graph->nodes[output].rank() <= VB_MAX_RANK,
            "expected outputs with at most 8 axes, got more.");
  }
  RowAxes axes = row_axes_of(signature_.inputs);
  for (const Parameter& output : signature_.outputs) axes.push_back(output.row_axis);
  if (!by_row) std::fill(axes.begin(), axes.end(), no_axis);
  std::unique_ptr<const cpu::Plan> plan = cpu::make_plan(*graph, kernels_);
  auto runner = std::make_unique<launch::Runner>(std::move(graph), by_row);
  return std::make_shared<Program>(
      Program{std::move(plan), std::move(runner), std::move(axes), by_row});
}

}  // namespace viewbridge::network
