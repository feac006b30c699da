#pragma once

#include "device/backend.hpp"

namespace viewbridge::cuda {

/// It loads the driver only when it is first asked something.
core::NativeBackend& backend();

}  // namespace viewbridge::cuda
