// Finds whether the rows of a graph are independent, and if so the graph of one row.
#pragma once

#include <optional>

#include "network/graph/graph.hpp"

namespace viewbridge::network {

inline constexpr int no_axis = -1;

struct RowGraph {
  /// Each row axis has extent 1.
  Graph graph;
  std::vector<int> output_axes;
};

/// The inputs have `rows` rows along `input_axes`. One with `no_axis` is shared by all the rows.
/// Gives nothing unless each row of each output comes from that row of the inputs, in the same way.
std::optional<RowGraph> isolate_row(const Graph& graph, const std::vector<int>& input_axes,
                                    Index rows);

/// The row axes of the outputs of a graph that has one row already, where extents do not tell the
/// axes apart. Gives nothing if the graph seems meant to combine rows. It was built with its picks
/// marked, which adds outputs after the first `output_count`.
std::optional<std::vector<int>> follow_single_row(const Graph& graph,
                                                  const std::vector<int>& input_axes,
                                                  std::size_t output_count);

/// The axis of an operand along which `node` mixes elements, or `no_axis`.
int axis_combined(const Node& node, std::size_t place);

}  // namespace viewbridge::network
