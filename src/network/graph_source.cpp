#include "network/graph_source.hpp"

#include <algorithm>
#include <set>

#include "network/arguments.hpp"
#include "network/graph/derivatives.hpp"
#include "network/graph/limits.hpp"
#include "network/onnx/differentiable.hpp"
#include "network/onnx/lowering.hpp"

namespace viewbridge::network {
namespace {

std::size_t count_names_of_free_extents(const onnx::Model& model) {
  std::set<std::string> names;
  for (const onnx::Declaration& input : model.body.inputs) {
    for (std::size_t axis = 0; axis < input.shape.size(); ++axis) {
      if (input.shape[axis] != onnx::free_extent) continue;
      names.insert(input.symbols[axis].empty() ? input.name : input.symbols[axis]);
    }
  }
  return names.size();
}

/// "d_" for the stem "d", or "d2_" and so on if that would give two inputs one name.
std::string unused_prefix(const std::string& stem, const std::vector<Parameter>& inputs) {
  for (int count = 1;; ++count) {
    std::string prefix = stem + (count == 1 ? "" : std::to_string(count)) + '_';
    const auto has_it = [&](const Parameter& input) { return input.name.rfind(prefix, 0) == 0; };
    if (std::none_of(inputs.begin(), inputs.end(), has_it)) return prefix;
  }
}

/// All but the graphs.
GraphSource describe_derivative(const GraphSource& primal, bool is_tangent) {
  const auto& [inputs, outputs] = primal.signature;
  GraphSource derived;
  derived.order = primal.order + 1;
  derived.signature.inputs = inputs;
  derived.may_be_scalar = primal.may_be_scalar;
  const std::string prefix = unused_prefix(is_tangent ? "d" : "grad", inputs);
  const std::vector<Parameter>& seeded = is_tangent ? inputs : outputs;
  for (std::size_t which = 0; which < seeded.size(); ++which) {
    if (seeded[which].dtype.kind != VB_FLOAT) continue;
    Parameter& seed = derived.signature.inputs.emplace_back(seeded[which]);
    seed.name.insert(0, prefix);
    // With free extents, what a file says of its outputs is only a guess.
    if (!is_tangent && !primal.usual) std::fill(seed.shape.begin(), seed.shape.end(), VB_ANY);
    derived.may_be_scalar.push_back(is_tangent && primal.may_be_scalar[which]);
  }
  for (const Parameter& result : is_tangent ? outputs : inputs) {
    if (result.dtype.kind != VB_FLOAT) continue;
    derived.signature.outputs.emplace_back(result).name.insert(0, prefix);
  }
  // Our own entries describe the parameters of the exported function, which a derivative lacks.
  for (const auto& entry : primal.metadata) {
    if (entry.first.rfind("viewbridge.", 0) != 0) derived.metadata.insert(entry);
  }
  return derived;
}

/// The graph follows from the shapes of the first inputs, and the others must fit it.
void check_seed_shapes(const Graph& graph, const std::vector<Parameter>& inputs,
                       const std::vector<Shape>& shapes, bool by_row) {
  for (std::size_t which = 0; which < inputs.size(); ++which) {
    Shape wanted = graph.nodes[which].shape;
    const int axis = by_row ? inputs[which].row_axis : no_axis;
    if (axis != no_axis) wanted[axis] = shapes[which][axis];
    if (wanted == shapes[which]) continue;
    refuse(mention("input", which, inputs[which]) + ": expected the shape " + shape_text(wanted) +
           ", got " + shape_text(shapes[which]) + ".");
  }
}

}  // namespace

bool GraphSource::has_rows() const {
  return std::any_of(signature.inputs.begin(), signature.inputs.end(),
                     [](const Parameter& input) { return input.row_axis != no_axis; });
}

SharedSource source_of_file(onnx::Model model) {
  Analysis analysis = analyze(model);
  auto source = std::make_shared<GraphSource>();
  source->signature = std::move(analysis.signature);
  source->usual = std::move(analysis.graph);
  source->metadata = std::move(model.metadata);
  source->obstacle = onnx::find_obstacle_to_derivatives(model.body);
  // In a file with a batch of one, a scalar of shape (1,) looks as if it had rows.
  for (const onnx::Declaration& input : model.body.inputs)
    source->may_be_scalar.push_back(input.shape == Shape{1});
  // Only inputs whose rows have different names can still need another graph.
  if (source->usual && count_names_of_free_extents(model) <= 1) return source;
  source->lower = [kept = std::move(model), input_axes = row_axes_of(source->signature.inputs),
                   output_axes = row_axes_of(source->signature.outputs)](
                      const std::vector<Shape>& shapes, bool by_row) -> std::optional<Graph> {
    if (!by_row) return onnx::lower(kept, shapes).graph;
    std::optional<RowGraph> row = lower_one_row(kept, shapes, input_axes);
    if (!row || row->output_axes != output_axes) return std::nullopt;
    return std::move(row->graph);
  };
  return source;
}

SharedSource source_of_derivative(const SharedSource& primal, vb_derivative derivative) {
  if (!primal->obstacle.empty()) refuse(primal->obstacle);
  if (primal->order == limits::derivatives) {
    refuse("expected at most " + std::to_string(limits::derivatives) +
           " nested derivatives, got more.");
  }
  const bool is_tangent = derivative == VB_TANGENT;
  auto source = std::make_shared<GraphSource>(describe_derivative(*primal, is_tangent));
  const auto derive = [primal, is_tangent](const Graph& graph) {
    return (is_tangent ? tangent : adjoint)(graph, which_are_real(primal->signature.inputs),
                                            which_are_real(primal->signature.outputs));
  };
  if (primal->usual) source->usual = derive(*primal->usual);
  if (!primal->lower) return source;
  source->lower = [primal, derive, inputs = source->signature.inputs](
                      const std::vector<Shape>& shapes, bool by_row) {
    std::vector<Shape> own = shapes;
    own.resize(primal->signature.inputs.size());
    std::optional<Graph> graph = primal->lower(own, by_row);
    if (graph) check_seed_shapes(*(graph = derive(*graph)), inputs, shapes, by_row);
    return graph;
  };
  return source;
}

RowAxes row_axes_of(const std::vector<Parameter>& parameters) {
  RowAxes axes;
  for (const Parameter& parameter : parameters) axes.push_back(parameter.row_axis);
  return axes;
}

std::vector<bool> which_are_real(const std::vector<Parameter>& parameters) {
  std::vector<bool> are_real;
  for (const Parameter& parameter : parameters)
    are_real.push_back(parameter.dtype.kind == VB_FLOAT);
  return are_real;
}

}  // namespace viewbridge::network
