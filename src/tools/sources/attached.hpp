// Keeps the callback table of each attached Kokkos in step with the listeners.
//
// A slot that is set can cost a fence around every kernel, so it is ours only while someone
// listens.
#pragma once

#include <viewbridge/abi.h>

#include <vector>

#include "tools/sources/native_tool.hpp"

namespace viewbridge::tools {

void attach(const vb_runtime& runtime);

/// Reads each table again. Initializing Kokkos may have loaded a native tool over our slots.
void refresh_attached();

/// Whether any has a callback set.
bool has_attached_tool();
bool has_attached_kokkos();

/// The native tools of those that are running.
std::vector<const NativeTool*> attached_native_tools();

}  // namespace viewbridge::tools
