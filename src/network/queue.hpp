#pragma once

#include <cstdint>

namespace viewbridge::network {

/// Where a call's work goes on a GPU.
struct Queue {
  std::int32_t device;
  void* stream;
};

}  // namespace viewbridge::network
