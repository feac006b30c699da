// Gives each buffer its memory, which it holds from its first writer to its last reader.
#pragma once

#include "network/gpu/schedule.hpp"

namespace viewbridge::network::gpu {

/// Fills in the homes, the sizes and `overwrites_left`, given the patches and `slot_bytes`. The
/// largest buffers go to scratch memory until the others fit in `most_shared_bytes`.
void assign_homes(const Stages& stages, Index most_shared_bytes, Schedule& schedule);

}  // namespace viewbridge::network::gpu
