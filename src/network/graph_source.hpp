// Where a model's graphs come from: a file, or the derivative of another source.
#pragma once

#include <functional>
#include <map>
#include <optional>

#include "network/row_search.hpp"

namespace viewbridge::network {

struct GraphSource {
  /// An output with no row axis, in a model that has rows, is the sum of what the rows give.
  Signature signature;
  std::map<std::string, std::string> metadata;
  /// Of one row, or of a model that runs whole. Nothing if it depends on a free extent.
  std::optional<Graph> usual;
  /// The graph for inputs of these shapes. By row, it is nothing if the rows are not independent
  /// after all. The function is empty if no call can need another graph than `usual`.
  std::function<std::optional<Graph>(const std::vector<Shape>& shapes, bool by_row)> lower;
  /// For each input, whether one row of it may stand for all of them.
  std::vector<bool> may_be_scalar;
  /// Why the model has no derivative, or empty.
  std::string obstacle;
  /// How many derivatives lie between the file and this.
  int order = 0;

  bool has_rows() const;
};

using SharedSource = std::shared_ptr<const GraphSource>;

/// `find_unsupported` has found nothing in `model`.
SharedSource source_of_file(onnx::Model model);

SharedSource source_of_derivative(const SharedSource& primal, vb_derivative derivative);

RowAxes row_axes_of(const std::vector<Parameter>& parameters);

/// For each of them, whether it has a derivative.
std::vector<bool> which_are_real(const std::vector<Parameter>& parameters);

}  // namespace viewbridge::network
