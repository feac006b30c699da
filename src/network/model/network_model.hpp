// An ONNX file as a kind of model.
#pragma once

#include <viewbridge/abi.h>

#include <string>

namespace viewbridge::network {

/// A new reference.
vb_model* open_model(const std::string& path);

}  // namespace viewbridge::network
