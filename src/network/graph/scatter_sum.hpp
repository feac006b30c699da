// The transposes of `gather` and `lookup`. They too only gather and look up, so that no back end
// has two writers of one element, and each sum has one order.
#pragma once

#include "network/graph/builder.hpp"

namespace viewbridge::network {

/// Joins `parts` along `axis`, and adds slice i of that to slice `targets[i]` of `extent` zeros.
Value scatter_sum(const Values& parts, int axis, const Indices& targets, Index extent);

/// Adds each of `terms` to where lookup(table, axis, indices) would read it, in a table of zeros.
Value lookup_sum(Value terms, int axis, Value indices, const Shape& table);

}  // namespace viewbridge::network
