// Loads Python and the package, in a process that may have neither.
#pragma once

#include <string>

#include "array/bindings.hpp"

namespace viewbridge::call {

/// The package's library defines this. It starts Python unless that runs, and imports the package.
using StartPython = std::int32_t(const char* executable, const char* package_parent);
inline constexpr const char* start_python_symbol = "viewbridge_start_python";

/// `executable` may be null. `purpose` begins the message of a library that was built without it.
const core::Bindings& load_python(const char* executable, const std::string& purpose);

}  // namespace viewbridge::call
