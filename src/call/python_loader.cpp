#include "call/python_loader.hpp"

#include <dlfcn.h>

#include <stdexcept>
#include <viewbridge/process/paths.hpp>

#include "call/failure.hpp"

namespace viewbridge::call {
namespace {

#ifdef VIEWBRIDGE_BINDINGS_FILE

using detail::folder_of;
using detail::resolved;

std::string package_folder() {
  Dl_info self{};
  dladdr(reinterpret_cast<const void*>(&package_folder), &self);
  return folder_of(resolved(self.dli_fname));
}

/// That of the environment which the package is in, or else the one that it was built for.
std::string own_interpreter() {
  const std::string prefix = folder_of(folder_of(folder_of(folder_of(package_folder()))));
  const std::string beside = prefix + "/bin/python" VIEWBRIDGE_PYTHON_VERSION;
  return detail::exists(beside) ? beside : VIEWBRIDGE_BUILT_PYTHON;
}

void load_libpython(const std::string& executable) {
  if (dlsym(RTLD_DEFAULT, "Py_IsInitialized") != nullptr) return;
  const std::string name = "libpython" VIEWBRIDGE_PYTHON_VERSION ".so.1.0";
  // Extension modules look for its symbols globally.
  constexpr int flags = RTLD_NOW | RTLD_GLOBAL;
  if (dlopen(name.c_str(), flags | RTLD_NOLOAD) != nullptr) return;  // a plugin's
  const std::string prefix = folder_of(folder_of(resolved(executable)));
  for (const std::string& folder : {prefix + "/lib/", prefix + "/lib64/", std::string()}) {
    if (dlopen((folder + name).c_str(), flags) != nullptr) return;
  }
  throw std::runtime_error("viewbridge: " + executable + " has no " + name +
                           " to load. Install python3-dev or conda's libpython, or use a Python "
                           "built with --enable-shared.");
}

void start(const char* named, const std::string& /*purpose*/) {
  const std::string executable = named != nullptr ? named : own_interpreter();
  load_libpython(executable);
  void* const package = dlopen((package_folder() + "/" VIEWBRIDGE_BINDINGS_FILE).c_str(), RTLD_NOW);
  void* const symbol = package != nullptr ? dlsym(package, start_python_symbol) : nullptr;
  if (symbol == nullptr) {
    throw std::runtime_error(std::string("viewbridge: its Python package did not load: ") +
                             dlerror() + ". It needs Python " VIEWBRIDGE_PYTHON_VERSION ".");
  }
  check(reinterpret_cast<StartPython*>(symbol)(executable.c_str(),
                                               folder_of(package_folder()).c_str()));
}

#else

void start(const char* /*named*/, const std::string& purpose) {
  throw std::runtime_error(purpose +
                           " needs Python, and this viewbridge was built without it. Build with "
                           "-DVIEWBRIDGE_ENABLE_PYTHON=ON, or use an exported model.");
}

#endif

}  // namespace

const core::Bindings& load_python(const char* executable, const std::string& purpose) {
  if (core::bindings == nullptr) start(executable, purpose);
  if (core::bindings == nullptr) throw std::runtime_error(VB_REBUILD_MESSAGE);
  return *core::bindings;
}

}  // namespace viewbridge::call
