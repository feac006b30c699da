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

/// The same for a graph that has one row already, where extents do not tell the axes apart.
std::optional<RowGraph> follow_single_row(const Graph& graph, const std::vector<int>& input_axes);

}  // namespace viewbridge::network
