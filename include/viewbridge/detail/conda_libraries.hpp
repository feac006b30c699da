// A conda environment's packages are built for its own C++ library and its own OpenSSL, but the
// loader gives them whichever library of that name the process has loaded first.
#pragma once

#include <dlfcn.h>
#include <link.h>

#include <cstddef>
#include <cstring>
#include <string>
#include <viewbridge/detail/attributes.hpp>
#include <viewbridge/detail/paths.hpp>

namespace viewbridge::detail {

#ifdef __GLIBC__

inline link_map* loader_entry_of(void* library) {
  link_map* entry = nullptr;
  if (library != nullptr) dlinfo(library, RTLD_DI_LINKMAP, static_cast<void*>(&entry));
  return entry;
}

/// Moves `entry` to just before the earlier `rival` in the loader's list, where names are looked
/// up. The order in which symbols are looked up is another list, and stays as it is.
inline void list_before(link_map* entry, link_map* rival) {
  link_map* both[] = {entry, rival};
  const auto move = [](dl_phdr_info* /*first*/, std::size_t /*size*/, void* entries) {
    link_map* const moved = static_cast<link_map**>(entries)[0];
    link_map* const next = static_cast<link_map**>(entries)[1];
    moved->l_prev->l_next = moved->l_next;
    if (moved->l_next != nullptr) moved->l_next->l_prev = moved->l_prev;
    moved->l_prev = next->l_prev;
    moved->l_next = next;
    next->l_prev->l_next = moved;
    next->l_prev = moved;
    return 1;
  };
  dl_iterate_phdr(move, static_cast<void*>(both));  // which holds the lock of that list
}

/// Lets the libraries that load from now on use what a newer libstdc++ has added. Whatever the
/// host's has too still comes from that, so there is one std::cout, heap and exception state.
inline void add_cpp_library(const std::string& path) {
  constexpr const char* name = "libstdc++.so.6";
  link_map* const own = loader_entry_of(dlopen(name, RTLD_LAZY | RTLD_NOLOAD));
  // The file's real name ends in its version, as in libstdc++.so.6.0.30.
  if (own == nullptr || strverscmp(file_name_of(resolved(path)).c_str(),
                                   file_name_of(resolved(own->l_name)).c_str()) <= 0) {
    return;
  }
  dlopen(name, RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL);
  link_map* const newer = loader_entry_of(dlopen(path.c_str(), RTLD_NOW | RTLD_NODELETE));
  if (newer != nullptr && newer != own) list_before(newer, own);
}

#else

inline void add_cpp_library(const std::string& /*path*/) {}  // conda has no such systems

#endif

inline bool is_conda(const std::string& prefix) { return exists(prefix + "/conda-meta"); }

/// Does nothing for any other kind of folder.
VIEWBRIDGE_COLD inline void load_conda_libraries(const std::string& prefix) {
  if (!is_conda(prefix)) return;
  add_cpp_library(prefix + "/lib/libstdc++.so.6");
  // Another Python's hashlib would load the system's, which is too old for conda's HDF5.
  if (dlopen("libcrypto.so.3", RTLD_LAZY | RTLD_NOLOAD) == nullptr) {
    dlopen((prefix + "/lib/libssl.so.3").c_str(), RTLD_LAZY);
  }
  dlerror();
}

}  // namespace viewbridge::detail
