#pragma once

#include <dlfcn.h>

namespace viewbridge::detail {

/// Reopens the shared library that holds `address`, with more `dlopen` flags.
inline void reopen_library_of(const void* address, int flags) {
  Dl_info library{};
  if (dladdr(address, &library) != 0) dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD | flags);
}

}  // namespace viewbridge::detail
