// The tools that VIEWBRIDGE_TOOLS names, which `python -m viewbridge run` sets.
#pragma once

#include <string>

namespace viewbridge::tools {

/// Starts the built-in and the Python ones, the first time. What fails is reported and left out.
void start_named_tools();

/// The path of the library among them, or nothing.
std::string named_native_tool();

}  // namespace viewbridge::tools
