// Runs any model, and has the call recorded if VIEWBRIDGE_RECORD asks.
#pragma once

#include <viewbridge/abi.h>

#include <cstdint>

#include "array/bindings.hpp"
#include "record/capture.hpp"

namespace viewbridge::record {

std::int32_t run(vb_model* model, const vb_call* call);

/// `prepare` and `start`. `model` gives the parameters their names, and may be null.
core::Kept before(const vb_call& call, vb_model* model, const char* python);

}  // namespace viewbridge::record
