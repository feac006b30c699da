#pragma once

#include <dlfcn.h>
#include <link.h>

#include <cstddef>

namespace viewbridge::detail {

/// Reopens the shared library that holds `address`, with more `dlopen` flags. Null on failure.
inline void* reopen_library_of(const void* address, int flags) {
  Dl_info library{};
  if (dladdr(address, &library) == 0) return nullptr;
  return dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD | flags);
}

/// How many libraries the process has ever loaded. It makes no system call.
inline unsigned long long count_library_loads() {
  unsigned long long loads = 0;
  const auto read_first = [](dl_phdr_info* library, std::size_t /*size*/, void* result) {
    *static_cast<unsigned long long*>(result) = library->dlpi_adds;
    return 1;
  };
  dl_iterate_phdr(read_first, &loads);
  return loads;
}

}  // namespace viewbridge::detail
