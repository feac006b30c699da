// Packs constant weights in the order that a layer reads them.
#pragma once

#include "network/cpu/steps.hpp"

namespace viewbridge::network::cpu {

Index count_panels(Index width, Index panel_size);

/// `weights` are [.., k, n], or [.., n, k] if `is_transposed`. `biases` may be null, and otherwise
/// broadcast to the weights with k left out.
Bytes pack_panels(const Node& weights, const Node* biases, bool is_transposed, Index panel_size);

}  // namespace viewbridge::network::cpu
