// Reads a file as the graph of one row, with every extent known.
#pragma once

#include <string>
#include <vector>

#include "network/graph/graph.hpp"
#include "network/signature.hpp"

namespace viewbridge::network::header {

struct OneRow {
  Graph graph;
  Signature signature;
  /// Why it has no derivative, or empty.
  std::string obstacle;
  /// The model's, and those of its external weights.
  std::vector<std::string> files;
};

/// `extents` has one number for each free extent but the rows. Axes with the same name count once.
OneRow read_one_row(const std::string& path, const Indices& extents);

/// Of numbers with commas between them.
Indices parse_extents(const std::string& text);

}  // namespace viewbridge::network::header
