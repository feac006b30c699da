#pragma once

#include <optional>

#include "network/gpu/schedule.hpp"

namespace viewbridge::network::gpu {

/// Nothing if the tile does not fit the machine.
std::optional<Schedule> make_schedule(const Stages& stages, const Tile& tile,
                                      const Machine& machine);

}  // namespace viewbridge::network::gpu
