// Runs any model on copies, and compares those with what the host's routine then gives.
#pragma once

#include <viewbridge/abi.h>

#include "emulator/trial.hpp"

namespace viewbridge::emulator {

/// Gives what `shadow_after` needs, or nothing if the model failed.
core::Kept shadow_before(Trial& trial, const vb_call& call);
void shadow_after(Trial& trial, vb_keeper* pending, const vb_call& call, const vb_argument& result);

}  // namespace viewbridge::emulator
