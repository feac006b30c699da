// Where the elements of a value are. A view of a value is another placement of the same block.
#pragma once

#include <optional>

#include "network/cpu/arena.hpp"

namespace viewbridge::network::cpu {

using Table = std::vector<Offset>;

/// Element (i, j, ...) is number `base + axes[0][i] + axes[1][j] + ...`.
struct Placement {
  Arena::Block block;
  const std::byte* constant = nullptr;
  Index base = 0;
  std::vector<Table> axes;

  Shape shape() const;
  /// The offsets of every combination of these axes, in row-major order.
  Table merged(const Indices& chosen) const;
  /// The axes from the widest step to the narrowest.
  Indices memory_order() const;
  /// Nothing unless each axis has one step.
  std::optional<Indices> strides() const;

  Placement broadcast(const Shape& wanted) const;
  Placement arranged(const Indices& sources, const Shape& wanted) const;
  Placement taken(int axis, const Indices& indices) const;
  /// Nothing if no tables describe that shape.
  std::optional<Placement> reshaped(const Shape& wanted) const;
};

/// Without gaps, and with the axes of `order` from the slowest to the fastest.
std::vector<Table> dense_axes(const Shape& shape, const Indices& order);

}  // namespace viewbridge::network::cpu
