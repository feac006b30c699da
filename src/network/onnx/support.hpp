// Which operators, attributes and types we run.
#pragma once

#include "network/onnx/call.hpp"

namespace viewbridge::network::onnx {

/// Null for one that we do not know.
const Operator* find_operator(const std::string& name);

std::vector<std::string> operator_names();

/// Everything in the file that is not supported, once each, such as "the operator TopK".
std::vector<std::string> find_unsupported(const Model& model);

}  // namespace viewbridge::network::onnx
