// Copies of the arguments that a `takes` function cannot have as they are.
#pragma once

#include <viewbridge/abi.h>

#include <cstddef>
#include <vector>

#include "core/cast.hpp"
#include "core/overflow_alarms.hpp"
#include "python/convention.hpp"
#include "python/passed_array.hpp"

namespace viewbridge::python {

/// Whether only a copy is safe with what the function does: JAX and autograd take it that what
/// they hold never changes, and a tensor that PyTorch resizes writes over the gaps in its View.
bool needs_own_copy(const Convention& convention, const Usage& usage, const vb_array& array,
                    bool keeps_result);

/// The type that `dtype=` gives an array. `shift` counts the arguments before the caller's own.
vb_dtype staged_dtype(const Convention& convention, const Position& position, std::size_t shift,
                      vb_dtype given);

/// Points the last argument at a copy, which may have its elements only once `casts` is flushed.
void stage_last(std::vector<PassedArray>& arguments, const Convention& convention, vb_dtype dtype,
                core::OverflowAlarms& alarms, core::CastBatch& casts);

/// Gives the host what the function wrote to those copies. Other elements keep their precision.
/// With `is_final`, the function has ended and nothing else has written to the originals.
void write_back(const std::vector<PassedArray>& arguments, bool is_final);

/// These go around a callback, which may write to the originals as well as to the copies.
void note_originals(std::vector<PassedArray>& arguments, const Convention& convention);
void refresh_copies(std::vector<PassedArray>& arguments);

}  // namespace viewbridge::python
