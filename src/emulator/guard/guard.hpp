// Uses any model, and has the host's routine make good what that gets wrong.
#pragma once

#include <viewbridge/abi.h>

#include "emulator/trial.hpp"

namespace viewbridge::emulator {

/// Runs the model. Null if it succeeded, and otherwise a new reference, with the arrays restored.
vb_fallback* guard_before(Trial& trial, const vb_call& call);
/// Once the routine has run.
void guard_after(Trial& trial, vb_fallback& fallback, const vb_call& call,
                 const vb_argument& result);

}  // namespace viewbridge::emulator
