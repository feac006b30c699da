#include "tools/python/python_host.hpp"

#include <Python.h>
#include <dlfcn.h>

#include <algorithm>
#include <filesystem>
#include <viewbridge/process/switch.hpp>

#include "tools/environment.hpp"
#include "tools/files/output_file.hpp"
#include "tools/hub.hpp"
#include "tools/python/backlog.hpp"
#include "tools/python/courier.hpp"
#include "tools/python/python_symbols.hpp"

namespace viewbridge::tools {
namespace {

void report(const std::string& reason) {
  print_message("the Python tools are left out: " + reason);
}

std::filesystem::path package_folder() {
  Dl_info self{};
  dladdr(reinterpret_cast<const void*>(&package_folder), &self);
  return std::filesystem::absolute(self.dli_fname).parent_path();
}

bool has_python_ended() {
  auto* is_finalizing = global_symbol<int()>("Py_IsFinalizing");
  if (is_finalizing == nullptr) is_finalizing = global_symbol<int()>("_Py_IsFinalizing");
  return is_finalizing != nullptr && is_finalizing() != 0;
}

/// Another version would crash on our bindings, and so would a build with the other threading.
bool is_our_python() {
  const std::string version = global_symbol<const char*()>("Py_GetVersion")();
  const std::string theirs = version.substr(0, version.find('.', version.find('.') + 1)) +
                             (version.find("free-threading") != std::string::npos ? "t" : "");
  if (theirs == VIEWBRIDGE_PYTHON_VERSION) return true;
  report("the program has Python " + theirs +
         ", and this viewbridge is for " VIEWBRIDGE_PYTHON_VERSION ". Install it for that one.");
  return false;
}

/// Gives the listeners that the scripts added.
Listeners load(const std::vector<std::string>& scripts) {
  if (!is_our_python()) return {};
  if (has_python_ended()) {
    report("no event came from Kokkos while the program's Python ran.");
    return {};
  }
  const std::filesystem::path folder = package_folder();
  void* bindings = dlopen((folder / VIEWBRIDGE_BINDINGS_FILE).c_str(), RTLD_NOW);
  void* symbol = bindings != nullptr ? dlsym(bindings, load_script_symbol) : nullptr;
  if (symbol == nullptr) {
    report(dlerror());
    return {};
  }
  const auto before = hub::listeners();
  for (const std::string& script : scripts) {
    reinterpret_cast<LoadScript*>(symbol)(variable("VIEWBRIDGE_PYTHON").c_str(),
                                          folder.parent_path().c_str(), script.c_str());
  }
  Listeners added;
  const auto after = hub::listeners();
  for (const auto& listener : *after) {
    if (std::count(before->begin(), before->end(), listener) == 0) added.push_back(listener);
  }
  return added;
}

bool load_libpython() {
  const std::string path = variable("VIEWBRIDGE_LIBPYTHON");
  if (path.empty()) {
    report("this program has no Python, and " + variable("VIEWBRIDGE_PYTHON") +
           " has no shared library to give it. Use a Python that has one, or a built-in tool.");
    return false;
  }
  // Extension modules look for its symbols globally.
  if (dlopen(path.c_str(), RTLD_NOW | RTLD_GLOBAL) != nullptr) return true;
  report(dlerror());
  return false;
}

}  // namespace

void start_python_tools(const std::vector<std::string>& scripts) {
  const auto find_is_running = [] { return global_symbol<int()>("Py_IsInitialized"); };
  bool has_python = false;
  try {
    has_python = detail::read_switch("VIEWBRIDGE_AWAIT_PYTHON") || find_is_running() != nullptr;
  } catch (const std::invalid_argument& error) {
    return report(error.what());
  }
  if (find_is_running() == nullptr && !load_libpython()) return;
  auto* is_running = find_is_running();
  if (!has_python || (is_running() != 0 && !courier::is_needed())) {
    load(scripts);
  } else {
    // The program has a Python of its own, and would fail if it found that started by someone else.
    // If that runs already, this thread must not wait for its GIL.
    keep_backlog([is_running] { return is_running() != 0; }, [scripts] { return load(scripts); });
  }
}

}  // namespace viewbridge::tools
