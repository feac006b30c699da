// Reads a model's file, and the weight files beside it.
#pragma once

#include <map>
#include <string>

#include "network/graph/graph.hpp"

namespace viewbridge::network::onnx {

Bytes read_model_file(const std::string& path);

/// `entries` are those of a tensor's `external_data`. Refuses a file outside the model's folder.
Bytes read_external_weights(const std::string& model_path,
                            const std::map<std::string, std::string>& entries, Index size);

}  // namespace viewbridge::network::onnx
