#pragma once

#include <viewbridge/process/float_mode.hpp>

namespace viewbridge::network::cpu {

using detail::StandardFloatMode;

}  // namespace viewbridge::network::cpu
