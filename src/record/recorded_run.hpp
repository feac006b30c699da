// Runs any model, and has the call recorded if VIEWBRIDGE_RECORD asks. Python writes the file.
#pragma once

#include <viewbridge/abi.h>

#include <cstdint>

#include "array/bindings.hpp"

namespace viewbridge::record {

/// Loads Python if calls are recorded. Gives whether they are.
bool prepare(const char* python);

std::int32_t run(vb_model* model, const vb_call* call);

/// Nothing for a call that is not recorded. `model` may be null.
core::Kept before(const vb_call& call, const vb_model* model, const char* python);

}  // namespace viewbridge::record
