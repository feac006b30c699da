// Where a Session's interpreter finds its packages.
#pragma once

#include <Python.h>

#include <stdexcept>
#include <string>
#include <vector>
#include <viewbridge/process/paths.hpp>
#include <viewbridge/python/conda_libraries.hpp>
#include <viewbridge/python/libpython.hpp>
#include <viewbridge/python/python_error.hpp>

namespace viewbridge::detail {

/// The interpreter of a virtual or conda environment, if it has the version that we are built for.
inline std::string interpreter_in(const std::string& environment) {
  const std::string relative = "/bin/python" + built_python_version();
  // Only the folder is resolved: the interpreter is a link that leads out of its environment.
  const std::string folder = resolved(environment);
  if (!folder.empty() && exists(folder + relative)) return folder + relative;
  throw std::runtime_error("viewbridge::Session: there is no " + environment + relative +
                           ". Name the folder of an environment with that version of Python, "
                           "which this program is built for.");
}

inline void require_module_paths(const std::vector<std::string>& paths) {
  for (const std::string& path : paths) {
    if (exists(path)) continue;
    throw std::runtime_error("viewbridge::Session: the module path \"" + path +
                             "\" does not exist. Correct it, or leave it out.");
  }
}

/// Runs Python statements in which `path` is that text. The caller holds the GIL.
inline void run_with_path(const char* code, const std::string& path) {
  const Object scope =
      checked(Py_BuildValue("{sN}", "path", PyUnicode_DecodeFSDefault(path.c_str())), "Session");
  checked(PyRun_String(code, Py_file_input, scope.get(), scope.get()), "viewbridge::Session");
}

/// A running interpreter keeps its own environment, so another one's packages can only come after.
inline void add_packages_of(const std::string& environment) {
  load_conda_libraries(environment);
  run_with_path(
      "import os, site, sys\n"
      "version = '%d.%d' % sys.version_info[:2] + 't' * ('t' in sys.abiflags)\n"
      "packages = os.path.realpath(path) + '/lib/python%s/site-packages' % version\n"
      "if packages not in sys.path: site.addsitedir(packages)\n",
      environment);
}

inline void search_first(const std::vector<std::string>& paths) {
  for (auto path = paths.rbegin(); path != paths.rend(); ++path) {
    run_with_path(
        "import os, sys\n"
        "path = os.path.abspath(path)\n"
        "if path in sys.path: sys.path.remove(path)\n"
        "sys.path.insert(0, path)\n",
        *path);
  }
}

}  // namespace viewbridge::detail
