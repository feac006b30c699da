// Does for a tool library what Kokkos would, in a process that has no Kokkos. Under the GIL.
#pragma once

#include <string>
#include <vector>

#include "tools/sources/native_tool.hpp"

namespace viewbridge::tools::standalone {

/// Whether a library is loaded, or is named and waits for the first event.
bool is_active();

/// Loads it on first use, since a Kokkos that attaches before then will do that itself.
const NativeTool* tool();

/// For viewbridge.initialize and viewbridge.finalize: fires what no Kokkos has.
void initialize(const std::vector<std::string>& arguments);
void finalize();

}  // namespace viewbridge::tools::standalone
