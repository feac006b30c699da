// An ONNX file as a kind of model.
#pragma once

#include <viewbridge/abi.h>

#include <cstdint>
#include <string>

namespace viewbridge::network {

/// A new reference.
vb_model* open_model(const std::string& path);

/// A new reference. `derivative` is a vb_derivative. Any other kind of model is refused.
vb_model* derive_model(const vb_model* model, std::int32_t derivative);

}  // namespace viewbridge::network
