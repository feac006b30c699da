// This library links no Python, and finds what it needs in the process.
#pragma once

#include <dlfcn.h>

namespace viewbridge::tools {

/// Null while no Python is loaded.
template <class Function>
Function* global_symbol(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name));
}

}  // namespace viewbridge::tools
