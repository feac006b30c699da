// Copies of the arguments that a `takes` function cannot have as they are.
#pragma once

#include <vector>

#include "core/cast.hpp"
#include "python/convention.hpp"
#include "python/passed_array.hpp"

namespace viewbridge::python {

/// Points the last argument at a copy, if `convention` needs one. It may have its elements only
/// once `casts` is flushed.
void stage_last(std::vector<PassedArray>& arguments, const Convention& convention,
                core::CastBatch& casts);

/// Gives the host the elements that the function changed in those copies. The others keep their
/// full precision.
void write_back(const std::vector<PassedArray>& arguments);

}  // namespace viewbridge::python
