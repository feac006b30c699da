// Lays out the memory of a tile while it is planned, and reuses what is no longer needed.
#pragma once

#include <algorithm>
#include <map>
#include <memory>

#include "network/cpu/steps.hpp"
#include "network/graph/limits.hpp"
#include "network/graph/shapes.hpp"

namespace viewbridge::network::cpu {

class Arena {
 public:
  /// The first byte of a block for one lane, which is free again once nothing holds this.
  using Block = std::shared_ptr<const Index>;

  Block allocate(Index bytes) {
    bytes = (bytes + 2 * widest_vector - 1) / widest_vector * widest_vector;
    auto gap = std::find_if(gaps_.begin(), gaps_.end(),
                            [&](const auto& free) { return free.second - free.first >= bytes; });
    require(gap != gaps_.end(),
            "expected at most 2 GiB of intermediate values for a row, or for a model that runs "
            "whole, got more. Pass smaller inputs.");
    const auto [first, end] = *gap;
    gaps_.erase(gap);
    if (first + bytes != end) gaps_.emplace(first + bytes, end);
    size_ = std::max(size_, first + bytes);
    return {new Index(first), [this, bytes](const Index* start) {
              release(*start, *start + bytes);
              delete start;
            }};
  }

  Index size() const { return size_; }

 private:
  void release(Index first, Index end) {
    if (auto after = gaps_.extract(end)) end = after.mapped();
    const auto next = gaps_.lower_bound(first);
    if (next != gaps_.begin() && std::prev(next)->second == first) first = std::prev(next)->first;
    gaps_[first] = end;
  }

  std::map<Index, Index> gaps_{{0, limits::working_bytes}};
  Index size_ = 0;
};

}  // namespace viewbridge::network::cpu
