// Compares what a graph does with what its function does, from the same start.
#pragma once

#include <viewbridge/abi.h>

#include <cstddef>
#include <optional>
#include <vector>

#include "device/memory/buffer.hpp"

namespace viewbridge::call {

class ReplayCheck {
 public:
  /// Before the replay. These are all the arrays that it may change.
  explicit ReplayCheck(const std::vector<vb_array>& arrays);

  /// After the replay. Keeps its results, and gives the arrays their old values back.
  void rewind();
  /// After the plain call. The first array that differs by more than the order of a sum explains.
  std::optional<std::size_t> find_difference() const;

 private:
  struct Saved {
    vb_array array;
    core::Buffer copy;
  };

  std::vector<Saved> saved_;
};

}  // namespace viewbridge::call
