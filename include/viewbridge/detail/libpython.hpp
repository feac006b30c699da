// The loader picks libpython by its minor version alone, so it may not be the environment's.
#pragma once

#include <Python.h>
#include <dlfcn.h>

#include <stdexcept>
#include <string>
#include <viewbridge/detail/attributes.hpp>
#include <viewbridge/detail/paths.hpp>

namespace viewbridge::detail {

inline std::string built_python_version() {
  return std::to_string(PY_MAJOR_VERSION) + "." + std::to_string(PY_MINOR_VERSION);
}

class Libpython {
 public:
  VIEWBRIDGE_COLD Libpython() {
    Dl_info library{};
    if (dladdr(Py_GetCopyright(), &library) != 0) path_ = resolved(library.dli_fname);
  }

  std::string description() const {
    const std::string version = Py_GetVersion();
    return path_ + " (Python " + version.substr(0, version.find(' ')) + ")";
  }

  void require_built_version() const {
    if (std::string(Py_GetVersion()).rfind(built_python_version() + ".", 0) == 0) return;
    throw std::runtime_error("viewbridge::Session: this program was compiled for Python " +
                             built_python_version() + ", but has loaded " + description() +
                             ". Link it with viewbridge::embed, and no other libpython.");
  }

  /// Whether it is a shared library from elsewhere than the Python that is installed in `prefix`.
  bool is_foreign_to(const std::string& prefix) const {
    const std::string name = file_name_of(path_);
    if (name.rfind("libpython", 0) != 0) return false;
    return prefix.empty() || (path_.rfind(resolved(prefix) + "/lib", 0) != 0 &&
                              resolved(prefix + "/lib/" + name) != path_);
  }

  /// The folder of the standard library that was built with it, or nothing.
  std::string standard_library() const {
    std::string folder = folder_of(path_);
    // Debian has a folder for each architecture.
    if (file_name_of(folder).find("-linux-") != std::string::npos) folder = folder_of(folder);
    folder += "/python" + built_python_version();
#ifdef Py_GIL_DISABLED
    folder += "t";
#endif
    return exists(folder + "/os.py") ? folder : "";
  }

 private:
  std::string path_;
};

}  // namespace viewbridge::detail
