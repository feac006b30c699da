// Copies of the arguments that a model cannot have as they are.
#pragma once

#include <viewbridge/abi.h>

#include <cstddef>
#include <vector>

#include "call/arguments.hpp"
#include "call/passed_array.hpp"
#include "device/copies/cast.hpp"
#include "device/memory/fault_flags.hpp"

namespace viewbridge::call {

/// Points the last argument at a copy, which may have its elements only once `casts` is flushed.
void stage_last(std::vector<PassedArray>& arguments, bool is_row_major, vb_dtype dtype,
                core::FaultFlags& alarms, core::CastBatch& casts);

/// The words for an overflow that no later call of the function has reported.
core::FaultFlags::Describe describe_overflows(const char* name, const Arguments& arguments);

/// Gives the host what the function wrote to those copies. Other elements keep their precision.
/// With `is_final`, the function has ended and nothing else has written to the originals.
void write_back(const std::vector<PassedArray>& arguments, bool is_final);

/// These go around a callback, which may write to the originals as well as to the copies.
void note_originals(std::vector<PassedArray>& arguments);
void refresh_copies(std::vector<PassedArray>& arguments);

}  // namespace viewbridge::call
