// What little the headers need of <filesystem>, which is slow to compile.
#pragma once

#include <unistd.h>

#include <cstdlib>
#include <string>

namespace viewbridge::detail {

inline bool exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

/// Absolute and without links, or empty if there is no such file.
inline std::string resolved(const std::string& path) {
  char* const found = realpath(path.c_str(), nullptr);
  std::string result = found != nullptr ? found : "";
  std::free(found);
  return result;
}

inline std::string folder_of(const std::string& path) { return path.substr(0, path.rfind('/')); }

inline std::string file_name_of(const std::string& path) {
  return path.substr(path.rfind('/') + 1);
}

}  // namespace viewbridge::detail
