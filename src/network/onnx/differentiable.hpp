// Finds the operators that leave a model with no derivative, to refuse it by their names.
#pragma once

#include "network/onnx/model.hpp"

namespace viewbridge::network::onnx {

/// Empty if some real output follows from a real input through real numbers alone.
std::string find_obstacle_to_derivatives(const Body& body);

}  // namespace viewbridge::network::onnx
