// What a model that is made of several networks needs of each. Network says what these do.
#pragma once

#include <viewbridge/abi.h>

#include <cstddef>

#include "array/space.hpp"
#include "network/threads.hpp"

namespace viewbridge::network {

/// One array for each input or output, in the order of the signature.
struct Arrays {
  const vb_array* first;
  std::size_t count;

  const vb_array& operator[](std::size_t position) const { return first[position]; }
};

/// Where a call runs is the memory of one GPU, or this.
inline constexpr core::Place on_cpu{nullptr, VB_HOST_SPACE, 0};

inline bool is_gpu(const core::Place& place) { return place.space != VB_HOST_SPACE; }

class Runnable {
 public:
  virtual ~Runnable() = default;

  virtual void describe_outputs(Arrays inputs, vb_array* outputs) const = 0;
  virtual void run(Arrays inputs, Arrays outputs, const Threads& threads,
                   const core::Place& gpu) const = 0;
  virtual void report_faults() const = 0;
};

}  // namespace viewbridge::network
