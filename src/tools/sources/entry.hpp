// This library as Kokkos loads it from KOKKOS_TOOLS_LIBS.
#pragma once

#include "tools/sources/native_tool.hpp"

namespace viewbridge::tools {

/// The native tool that runs beside ours, or null while no Kokkos has us loaded.
const NativeTool* entry_native_tool();

}  // namespace viewbridge::tools
