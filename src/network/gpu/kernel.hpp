// A network as the source of one kernel, with all that a launcher needs. It names no vendor.
#pragma once

#include <string>

#include "network/gpu/fields.hpp"
#include "network/gpu/schedule.hpp"

namespace viewbridge::network::gpu {

/// Its parameters are a `Launch`, and the words of `describe_fields`.
inline constexpr const char* kernel_name = "viewbridge_network";

struct Kernel {
  Tile tile;
  /// It needs C++17, and a compiler that contracts nothing. The weights are not in it.
  std::string source;
  Bytes constants;
  /// Of a block.
  Index shared_bytes = 0;
  /// Of a tile.
  Index scratch_bytes = 0;
  /// For each launch in turn, the blocks that share a tile.
  Indices parts;
};

Kernel write_kernel(const Stages& stages, const Schedule& schedule, const std::vector<Form>& forms);

}  // namespace viewbridge::network::gpu
