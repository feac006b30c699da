#include "network/row_search.hpp"

#include <algorithm>

#include "network/graph/limits.hpp"
#include "network/graph/shapes.hpp"
#include "network/onnx/lowering.hpp"

namespace viewbridge::network {
namespace {

using onnx::Declaration;
using onnx::free_extent;

static_assert(free_extent == VB_ANY);

/// Stand-ins for the free extents, until a call gives them.
constexpr Index trial_extents[] = {8, 60, 64, 1};
constexpr std::size_t most_guesses = 6;

template <class Choice>
RowAxes choose_axes(const std::vector<Declaration>& inputs, const Choice& is_row,
                    bool takes_last = false) {
  RowAxes axes(inputs.size(), no_axis);
  for (std::size_t which = 0; which < inputs.size(); ++which) {
    for (int axis = 0; axis < static_cast<int>(inputs[which].shape.size()); ++axis) {
      if ((axes[which] == no_axis || takes_last) && is_row(inputs[which], axis)) axes[which] = axis;
    }
  }
  return axes;
}

Index count_free(const std::vector<Declaration>& inputs) {
  Index count = 0;
  for (const Declaration& input : inputs)
    count += std::count(input.shape.begin(), input.shape.end(), free_extent);
  return count;
}

/// The likeliest first. Keras gives each input's rows another name, so names come second.
std::vector<RowAxes> guess_row_axes(const std::vector<Declaration>& inputs) {
  std::vector<RowAxes> guesses;
  const auto guess = [&](const RowAxes& axes) {
    const bool has_rows =
        std::any_of(axes.begin(), axes.end(), [](int axis) { return axis != no_axis; });
    if (has_rows && std::count(guesses.begin(), guesses.end(), axes) == 0) guesses.push_back(axes);
  };
  guess(choose_axes(
      inputs, [](const Declaration& input, int axis) { return input.shape[axis] == free_extent; }));
  for (const Declaration& named : inputs) {
    for (const std::string& symbol : named.symbols) {
      if (guesses.size() >= most_guesses) return guesses;
      guess(choose_axes(inputs, [&](const Declaration& input, int axis) {
        return input.shape[axis] == free_extent && input.symbols[axis] == symbol;
      }));
    }
  }
  if (!guesses.empty()) return guesses;

  // A fixed batch comes first, or second after the steps of a sequence.
  const auto lower_rank = [](const Declaration& a, const Declaration& b) {
    return std::min<std::size_t>(a.shape.size(), 2) < std::min<std::size_t>(b.shape.size(), 2);
  };
  const auto main = std::max_element(inputs.begin(), inputs.end(), lower_rank);
  if (main == inputs.end() || main->shape.empty()) return guesses;
  for (int leading = 0; leading < (main->shape.size() > 2 ? 2 : 1); ++leading) {
    const Index rows = main->shape[leading];
    for (const int variant : {0, 1, 2}) {
      const auto is_row = [&](const Declaration& input, int axis) {
        if (&input == &*main) return axis == leading;
        const bool is_leading = axis == 0 || (axis == 1 && input.shape.size() > 2);
        return is_leading && input.shape[axis] == rows && (variant != 2 || input.shape.size() > 1);
      };
      if (rows > 0) guess(choose_axes(inputs, is_row, variant == 1));
    }
  }
  return guesses;
}

std::vector<Shape> trial_shapes(const onnx::Model& model, Index extent) {
  std::vector<Shape> shapes;
  for (const Declaration& input : model.body.inputs) {
    Shape& shape = shapes.emplace_back(input.shape);
    std::replace(shape.begin(), shape.end(), free_extent, extent);
  }
  return shapes;
}

Parameter parameter_of(const Declaration& declaration) {
  const onnx::Element element = declaration.element;
  const auto size = static_cast<std::uint16_t>(size_of(type_of(element)));
  vb_dtype dtype{VB_FLOAT, size};
  if (element == onnx::Element::int64) dtype.kind = VB_INT;
  if (element == onnx::Element::int32) dtype = {VB_INT, 4};
  if (element == onnx::Element::boolean) dtype = {VB_BOOL, 1};
  if (!is_supported(element)) dtype = {};
  return {declaration.name, dtype, declaration.shape, no_axis};
}

/// Exporters declare the example's extents for outputs too, so only the graph's are trusted.
void describe_results(const Graph& graph, bool is_exact, Signature& signature) {
  for (std::size_t which = 0; which < graph.outputs.size(); ++which) {
    const Shape& found = graph.nodes[graph.outputs[which]].shape;
    require(found.size() <= VB_MAX_RANK, "expected outputs with at most 8 axes, got more.");
    Shape& shape = signature.outputs[which].shape;
    shape.resize(found.size(), free_extent);
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      shape[axis] = is_exact || shape[axis] == found[axis] ? found[axis] : free_extent;
    }
  }
}

void mark_rows(const RowAxes& axes, std::vector<Parameter>& parameters) {
  for (std::size_t which = 0; which < axes.size(); ++which) {
    parameters[which].row_axis = axes[which];
    if (axes[which] != no_axis) parameters[which].shape[axes[which]] = free_extent;
  }
}

std::optional<Analysis> analyze_rows(const onnx::Model& model, Index trial_extent) {
  const std::vector<Declaration>& inputs = model.body.inputs;
  for (const RowAxes& axes : guess_row_axes(inputs)) {
    std::optional<RowGraph> row = lower_one_row(model, trial_shapes(model, trial_extent), axes);
    if (!row) continue;
    const Index with_rows = Index(axes.size()) - std::count(axes.begin(), axes.end(), no_axis);
    const bool is_exact = count_free(inputs) <= with_rows;
    Analysis analysis{declared_signature(model), {}};
    describe_results(row->graph, is_exact, analysis.signature);
    mark_rows(axes, analysis.signature.inputs);
    mark_rows(row->output_axes, analysis.signature.outputs);
    if (is_exact) analysis.graph = std::move(row->graph);
    return analysis;
  }
  return std::nullopt;
}

bool has_one_free_extent(const std::vector<Declaration>& inputs) {
  const RowAxes first = guess_row_axes(inputs).at(0);
  return count_free(inputs) ==
         Index(first.size()) - std::count(first.begin(), first.end(), no_axis);
}

}  // namespace

std::optional<RowGraph> lower_one_row(const onnx::Model& model, std::vector<Shape> shapes,
                                      const RowAxes& axes) {
  const auto lower_with = [&](Index rows, bool marks_picks = false) {
    for (std::size_t which = 0; which < axes.size(); ++which) {
      if (axes[which] != no_axis) shapes[which][axes[which]] = rows;
    }
    return onnx::lower(model, shapes, marks_picks);
  };
  const auto first =
      std::find_if(axes.begin(), axes.end(), [](int axis) { return axis != no_axis; });
  const Index declared = model.body.inputs[first - axes.begin()].shape[*first];
  try {
    if (declared == 1) {
      const std::optional<RowAxes> found =
          follow_single_row(lower_with(1, true).graph, axes, model.body.outputs.size());
      if (!found) return std::nullopt;
      return RowGraph{lower_with(1).graph, *found};
    }
    if (declared != free_extent) return isolate_row(lower_with(declared).graph, axes, declared);
    // The number of rows may itself be an operand, so two numbers must give one graph.
    const auto isolate = [&](Index rows) {
      onnx::Lowered whole = lower_with(rows);
      return std::make_pair(isolate_row(whole.graph, axes, rows), std::move(whole.decisions));
    };
    auto [row, decisions] = isolate(2);
    if (!row) return std::nullopt;
    const auto [other, other_decisions] = isolate(3);
    const bool agree = other && other->graph == row->graph &&
                       other->output_axes == row->output_axes && other_decisions == decisions;
    return agree ? std::move(row) : std::nullopt;
  } catch (const Unsupported&) {
    throw;
  } catch (const core::Refusal&) {
    return std::nullopt;  // it may need some number of rows, and otherwise fails as a whole too
  }
}

Signature declared_signature(const onnx::Model& model) {
  const onnx::Body& body = model.body;
  if (body.outputs.empty() || body.inputs.size() + body.outputs.size() > limits::arguments) {
    refuse("expected an output, and at most " + std::to_string(limits::arguments) +
           " inputs and outputs, got " + std::to_string(body.inputs.size()) + " and " +
           std::to_string(body.outputs.size()) + ".");
  }
  Signature signature;
  for (const Declaration& input : body.inputs) {
    require(input.shape.size() <= VB_MAX_RANK, "expected inputs with at most 8 axes, got more.");
    signature.inputs.push_back(parameter_of(input));
  }
  for (const Declaration& output : body.outputs) signature.outputs.push_back(parameter_of(output));
  return signature;
}

Analysis analyze(const onnx::Model& model) {
  Analysis whole{declared_signature(model), {}};
  const bool is_fixed = count_free(model.body.inputs) == 0;
  const bool has_only_rows = is_fixed || has_one_free_extent(model.body.inputs);
  std::string first_fault;
  for (const Index extent : trial_extents) {
    if (first_fault.empty() || !has_only_rows) {
      if (std::optional<Analysis> by_row = analyze_rows(model, extent)) return std::move(*by_row);
    }
    try {
      Graph graph = onnx::lower(model, trial_shapes(model, extent)).graph;
      describe_results(graph, is_fixed, whole.signature);
      if (is_fixed) whole.graph = std::move(graph);
      return whole;
    } catch (const Unsupported&) {
      throw;
    } catch (const core::Refusal& refusal) {
      if (is_fixed) throw;
      if (first_fault.empty()) first_fault = refusal.what();
    }
  }
  // With several free extents, the fault may lie in the stand-ins. A call will tell.
  if (has_only_rows) refuse(first_fault);
  return whole;
}

}  // namespace viewbridge::network
