#include "network/header/offsets.hpp"

#include <algorithm>
#include <numeric>

namespace viewbridge::network::header {

Offsets walk(const Shape& shape, const Indices& strides) {
  Offsets offsets(count_of(shape));
  if (offsets.empty()) return offsets;
  Index block = 1;
  for (std::size_t axis = shape.size(); axis-- > 0; block *= shape[axis]) {
    for (Index at = block; at < block * shape[axis]; ++at) {
      offsets[at] = static_cast<std::int32_t>(offsets[at - block] + strides[axis]);
    }
  }
  return offsets;
}

Offsets consecutive(Index count, Index first) {
  Offsets offsets(count);
  std::iota(offsets.begin(), offsets.end(), static_cast<std::int32_t>(first));
  return offsets;
}

Offsets along(const Shape& shape, int axis) {
  Shape extents = shape;
  Indices strides = strides_of(shape);
  for (Indices* list : {&extents, &strides}) {
    std::rotate(list->begin() + axis, list->begin() + axis + 1, list->end());
  }
  return walk(extents, strides);
}

Offsets taken(const Offsets& from, const Offsets& order) {
  Offsets offsets = order;
  for (std::int32_t& offset : offsets) offset = from[offset];
  return offsets;
}

std::optional<Offsets> sorting_order(const Offsets& offsets) {
  Offsets order(offsets.size(), -1);
  const auto lowest = std::min_element(offsets.begin(), offsets.end());
  for (std::size_t at = 0; at < offsets.size(); ++at) {
    const std::size_t place = offsets[at] - *lowest;
    if (place >= order.size() || order[place] != -1) return std::nullopt;
    order[place] = static_cast<std::int32_t>(at);
  }
  return order;
}

std::optional<Indices> find_strides(const Offsets& offsets) {
  constexpr std::size_t most_strides = 8;
  const auto count = static_cast<Index>(offsets.size());
  Shape shape;
  Indices strides;
  Indices axes;
  for (Index block = 1; block < count; block *= shape.front()) {
    const Index stride = offsets[block] - offsets[0];
    Index extent = 2;
    while (extent * block < count && offsets[extent * block] == offsets[0] + extent * stride) {
      ++extent;
    }
    if (count / block % extent != 0 || shape.size() == most_strides) return std::nullopt;
    shape.insert(shape.begin(), extent);
    strides.insert(strides.begin(), stride);
    axes.insert(axes.end(), {stride, extent});
  }
  const auto is_as_expected = [&](Index offset, Index step) { return offset == offsets[0] + step; };
  if (!std::equal(offsets.begin(), offsets.end(), walk(shape, strides).begin(), is_as_expected)) {
    return std::nullopt;
  }
  if (axes.empty()) return Indices{1};
  axes.pop_back();
  return axes;
}

}  // namespace viewbridge::network::header
