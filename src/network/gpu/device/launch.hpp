// The first parameter of a network's kernel. The launcher and the kernel both compile this.
#pragma once

namespace viewbridge::network::gpu {

/// What a kernel reports for an index out of range. For a number that does not fit its new type,
/// it reports the field's position, counted from 1.
inline constexpr int index_fault = -1;

struct Launch {
  const char* constants;
  char* scratch;
  int* fault;
  long long first_row;
  long long end_row;
  /// Where each stage has a launch of its own: which stage, and how many blocks share a tile.
  unsigned stage;
  unsigned parts;
};

}  // namespace viewbridge::network::gpu
