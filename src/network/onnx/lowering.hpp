// Turns a model into primitives, for inputs of given shapes.
#pragma once

#include "network/onnx/model.hpp"

namespace viewbridge::network::onnx {

struct Lowered {
  Graph graph;
  Indices decisions;  // see Builder::note_decision
};

/// `find_unsupported` has found nothing in `model`. See Builder::mark_pick for `marks_picks`.
Lowered lower(const Model& model, const std::vector<Shape>& shapes, bool marks_picks = false);

}  // namespace viewbridge::network::onnx
