#include "network/cpu/panels.hpp"

#include "network/graph/shapes.hpp"

namespace viewbridge::network::cpu {

Index count_panels(Index width, Index panel_size) {
  Index count = 0;
  for (; width > 0; ++count) width -= next_panel(width, panel_size);
  return count;
}

Bytes pack_panels(const Node& weights, const Node* biases, bool is_transposed, Index panel_size) {
  const int leading = weights.rank() - 2;
  const int k_axis = is_transposed ? leading + 1 : leading;
  const int n_axis = is_transposed ? leading : leading + 1;
  const Index depth = weights.shape[k_axis];
  const Index width = weights.shape[n_axis];
  const Index matrices = count_of(weights.shape, 0, leading);
  const Indices strides = strides_of(weights.shape);
  const Indices bias_strides = biases != nullptr ? strides_of(biases->shape) : Indices();
  Bytes packed(matrices * count_panels(width, panel_size) * (depth + 1) * panel_size *
                   size_of(weights.type) +
               widest_vector);
  with_type(weights.type, [&](auto zero) {
    using Real = decltype(zero);
    auto* panel = reinterpret_cast<Real*>(packed.data());
    Odometer at(with_extent(with_extent(weights.shape, k_axis, 1), n_axis, 1));
    for (Index matrix = 0; matrix < matrices; ++matrix, at.advance()) {
      for (Index n = 0; n < width; panel += (depth + 1) * panel_size) {
        const Index count = next_panel(width - n, panel_size);
        const Real* first = weights.values<Real>() + at.offset(strides) + n * strides[n_axis];
        for (Index j = 0; biases != nullptr && j < count; ++j) {
          panel[j] =
              biases->values<Real>()[at.offset(bias_strides) + (n + j) * bias_strides[n_axis]];
        }
        for (Index k = 0; k < depth; ++k) {
          for (Index j = 0; j < count; ++j) {
            panel[(k + 1) * panel_size + j] = first[k * strides[k_axis] + j * strides[n_axis]];
          }
        }
        n += count;
      }
    }
  });
  return packed;
}

}  // namespace viewbridge::network::cpu
