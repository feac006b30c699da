// Runs Python tools inside a program that may know nothing of Python.
#pragma once

#include <string>
#include <vector>

namespace viewbridge::tools {

/// Joins the running interpreter, starts one, or waits for the program to start its own.
void start_python_tools(const std::vector<std::string>& scripts);

/// What the bindings export by this name. It starts Python if need be, and reports its own errors.
using LoadScript = void(const char* executable, const char* package_parent, const char* script);
inline constexpr const char* load_script_symbol = "viewbridge_load_tool_script";

}  // namespace viewbridge::tools
