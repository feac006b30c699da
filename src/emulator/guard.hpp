#pragma once

#include <viewbridge/abi.h>

#include "emulator/trial.hpp"

namespace viewbridge::emulator {

/// Runs any model, and gives whether it succeeded. If not, the arrays are as they were.
bool guard(Trial& trial, const vb_call& call);

}  // namespace viewbridge::emulator
