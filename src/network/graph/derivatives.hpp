// The derivatives of a graph, as graphs of the same primitives.
#pragma once

#include "network/graph/graph.hpp"

namespace viewbridge::network {

/// For each input or output, whether it is a real number that varies. A graph cannot tell, since
/// its bools are float32.
using Varied = std::vector<bool>;

/// From the inputs, and then a tangent for each varied one, to the tangents of the varied outputs.
Graph tangent(const Graph& graph, const Varied& inputs, const Varied& outputs);

/// The same, with all the graph's own outputs in front.
Graph value_and_tangent(const Graph& graph, const Varied& inputs, const Varied& outputs);

/// From the inputs, and then a weight for each varied output, to the gradients of the varied
/// inputs.
Graph adjoint(const Graph& graph, const Varied& inputs, const Varied& outputs);

}  // namespace viewbridge::network
