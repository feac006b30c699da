// A value is a list of where its elements lie. So a slice, a transpose or a broadcast is another
// list and no copy, and the generated code gets a formula that gives the list.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "network/graph/shapes.hpp"

namespace viewbridge::network::header {

using Offsets = std::vector<std::int32_t>;

/// The row-major walk over `shape`, as sums of `strides`.
Offsets walk(const Shape& shape, const Indices& strides);
Offsets consecutive(Index count, Index first = 0);
/// The elements of `shape`, in an order that has `axis` fastest.
Offsets along(const Shape& shape, int axis);

/// Element i is `from[order[i]]`.
Offsets taken(const Offsets& from, const Offsets& order);
/// The order in which they would be consecutive, if there is one.
std::optional<Offsets> sorting_order(const Offsets& offsets);

/// Strides and extents as kernel::strided takes them, if any give these offsets from the first.
std::optional<Indices> find_strides(const Offsets& offsets);

}  // namespace viewbridge::network::header
