// Finds which axes of a model's inputs are independent rows, and the graph of one row.
#pragma once

#include <optional>

#include "network/graph/rows.hpp"
#include "network/onnx/model.hpp"
#include "network/signature.hpp"

namespace viewbridge::network {

/// A row axis for each input, or `no_axis`.
using RowAxes = std::vector<int>;

/// The extents of `shapes` along `axes` are not read. Gives nothing if the rows are not
/// independent.
std::optional<RowGraph> lower_one_row(const onnx::Model& model, std::vector<Shape> shapes,
                                      const RowAxes& axes);

struct Analysis {
  Signature signature;
  /// Of one row, or of the whole model. Nothing if it depends on a free extent.
  std::optional<Graph> graph;
};

/// As the file declares it, with no row axes.
Signature declared_signature(const onnx::Model& model);

/// Refuses a model that is inconsistent.
Analysis analyze(const onnx::Model& model);

}  // namespace viewbridge::network
