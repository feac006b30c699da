#include "network/header/one_row.hpp"

#include <algorithm>
#include <charconv>
#include <sstream>

#include "network/graph/limits.hpp"
#include "network/graph_source.hpp"
#include "network/onnx/differentiable.hpp"
#include "network/onnx/support.hpp"

namespace viewbridge::network::header {
namespace {

constexpr const char* mixed_rows =
    "expected a model whose rows are independent, got one that combines them. Call it as a Model, "
    "outside the kernel.";

/// The inputs' shapes, with `extents` in place of those that are free.
std::vector<Shape> fixed_shapes(const onnx::Model& model, const RowAxes& axes,
                                const Indices& extents) {
  std::vector<std::string> names;
  std::vector<Shape> shapes;
  for (const onnx::Declaration& input : model.body.inputs) {
    const int row_axis = axes[shapes.size()];
    Shape& shape = shapes.emplace_back(input.shape);
    for (int axis = 0; axis < static_cast<int>(shape.size()); ++axis) {
      if (shape[axis] != onnx::free_extent || axis == row_axis) continue;
      const std::string name =
          input.symbols[axis].empty()
              ? "axis " + std::to_string(axis) + " of " + onnx::in_quotes(input.name)
              : onnx::in_quotes(input.symbols[axis]);
      const std::size_t which = std::find(names.begin(), names.end(), name) - names.begin();
      if (which == names.size()) names.push_back(name);
      if (which < extents.size()) shape[axis] = extents[which];
    }
  }
  if (names.size() == extents.size()) return shapes;
  std::string list;
  for (const std::string& name : names) list += (list.empty() ? "" : ", ") + name;
  refuse("expected a number for each free extent but the rows (" +
         (list.empty() ? "it has none" : list) + "), got " + std::to_string(extents.size()) +
         ". Give them in that order, as EXTENTS in CMake or --extents to the command.");
}

}  // namespace

OneRow read_one_row(const std::string& path, const Indices& extents) {
  const onnx::Model model = onnx::read_model(path);
  const std::vector<std::string> findings = onnx::find_unsupported(model);
  if (!findings.empty()) {
    refuse("not supported: " + findings[0] +
           ". Export the model without it. `python -m viewbridge "
           "inspect` lists all that is not.");
  }
  Analysis analysis = analyze(model);
  const RowAxes axes = row_axes_of(analysis.signature.inputs);
  // A model whose extents are all fixed is a function of one row, whatever it does.
  require(analysis.graph || analysis.signature.outputs[0].row_axis != no_axis, mixed_rows);
  const std::vector<Shape> shapes = fixed_shapes(model, axes, extents);
  if (!analysis.graph) {
    std::optional<RowGraph> row = lower_one_row(model, shapes, axes);
    if (!row)
      refuse("expected independent rows at the extents " + shape_text(extents) +
             ", got none. Check those extents.");
    analysis.graph = std::move(row->graph);
  }
  OneRow row{std::move(*analysis.graph),
             std::move(analysis.signature),
             onnx::find_obstacle_to_derivatives(model.body),
             {path}};
  const std::string folder = path.substr(0, path.rfind('/') + 1);
  for (const std::string& file : model.weight_files) row.files.push_back(folder + file);
  return row;
}

Indices parse_extents(const std::string& text) {
  Indices extents;
  std::istringstream list(text);
  for (std::string item; std::getline(list >> std::ws, item, ',');) {
    const char* const end = item.data() + item.find_last_not_of(' ') + 1;
    Index extent = 0;
    if (std::from_chars(item.data(), end, extent).ptr != end || extent < 1 ||
        extent > limits::elements) {
      refuse("expected extents such as 72,4, got " + onnx::in_quotes(text) + ".");
    }
    extents.push_back(extent);
  }
  return extents;
}

}  // namespace viewbridge::network::header
